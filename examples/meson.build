# SPDX-License-Identifier: MIT
subdir('fashion-mnist')
