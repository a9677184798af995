# SPDX-License-Identifier: MIT
subdir('tessera')
subdir('tessera-device')
subdir('tessera-vm')
