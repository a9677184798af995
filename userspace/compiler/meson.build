# SPDX-License-Identifier: MIT
subdir('ir')
subdir('read')
subdir('passes')
subdir('expand')
subdir('plan')
subdir('lower')
subdir('emit')
subdir('program')
