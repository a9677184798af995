# SPDX-License-Identifier: MIT
library_sources += files(
  'cache.c',
  'decode.c',
  'describe.c',
  'disk.c',
  'encode.c',
  'fingerprint.c',
  'image.c',
  'open.c',
  'pipeline.c',
  'save.c',
)
