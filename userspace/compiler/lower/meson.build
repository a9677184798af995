# SPDX-License-Identifier: MIT
library_sources += files(
  'channels.c',
  'convolution.c',
  'elementwise.c',
  'factors.c',
  'fft.c',
  'indexing.c',
  'kernel.c',
  'lower.c',
  'movement.c',
  'packing.c',
  'prefer.c',
  'product.c',
  'reduce.c',
  'scalar.c',
  'signature.c',
  'values.c',
)
