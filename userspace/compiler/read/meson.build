# SPDX-License-Identifier: MIT
library_sources += files(
  'bytes.c',
  'names.c',
  'node.c',
  'read.c',
  'scan.c',
  'text.c',
  'text_attr.c',
  'text_dense.c',
  'text_op.c',
  'text_type.c',
)
