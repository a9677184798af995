# SPDX-License-Identifier: MIT
library_sources += files(
  'ahead.c',
  'composite.c',
  'counted.c',
  'cse.c',
  'extremes.c',
  'fold.c',
  'hoist.c',
  'inline.c',
  'narrow.c',
  'pair.c',
  'passes.c',
  'prune.c',
  'scalarize.c',
  'simplify.c',
)
