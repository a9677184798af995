# SPDX-License-Identifier: MIT
library_sources += files(
  'bytecode.c',
  'bytecode_attr.c',
  'bytecode_tables.c',
  'bytes.c',
  'entries.c',
  'exported.c',
  'names.c',
  'node.c',
  'read.c',
  'scan.c',
  'stream.c',
  'text.c',
  'text_attr.c',
  'text_dense.c',
  'text_op.c',
  'text_type.c',
)
