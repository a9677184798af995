# SPDX-License-Identifier: MIT
matmul_sources = files('expect.c', 'method.c', 'pack.c', 'plan.c', 'run.c', 'sum.c')
# These are built for each instruction set.
multiply_sources = files('../simd/multiply.c', '../simd/multiply_dots.c',
                         '../simd/multiply_tiles.c')
