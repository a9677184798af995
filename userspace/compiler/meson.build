# SPDX-License-Identifier: MIT
subdir('ir')
subdir('read')
subdir('passes')
subdir('expand')
