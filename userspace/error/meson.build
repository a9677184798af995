# SPDX-License-Identifier: MIT
library_sources += files('error.c')
