# SPDX-License-Identifier: MIT
library_sources += files(
  'composite.c',
  'constants.c',
  'emit.c',
)
