# SPDX-License-Identifier: MIT
library_sources += files('input.c', 'output.c')
