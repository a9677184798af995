# SPDX-License-Identifier: MIT
library_sources += files(
  'allocate.c',
  'arrange.c',
  'coalesce.c',
  'domain.c',
  'fuse.c',
  'lifetime.c',
  'merge.c',
  'plan.c',
  'print.c',
  'recompute.c',
  'rows.c',
  'siblings.c',
  'splice.c',
  'sweep.c',
  'unroll.c',
  'view.c',
)
