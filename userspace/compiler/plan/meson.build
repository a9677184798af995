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
  'siblings.c',
  'sweep.c',
  'view.c',
)
