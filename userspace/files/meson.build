# SPDX-License-Identifier: MIT
library_sources += files(
  'file.c',
  'input.c',
  'npy.c',
  'npz.c',
  'output.c',
  'safetensors.c',
  'save.c',
)
