# SPDX-License-Identifier: MIT
library_sources += files(
  'constants.c',
  'emit.c',
)
