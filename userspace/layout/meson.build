# SPDX-License-Identifier: MIT
library_sources += files('type.c')
