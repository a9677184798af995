# SPDX-License-Identifier: MIT
library_sources += files(
  'composite.c',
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
