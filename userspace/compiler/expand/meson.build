# SPDX-License-Identifier: MIT
library_sources += files(
  'custom_calls.c',
  'dynamic.c',
  'einsum.c',
  'promotions.c',
  'spellings.c',
)
