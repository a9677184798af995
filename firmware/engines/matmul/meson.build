# SPDX-License-Identifier: MIT
matmul_sources = files('plan.c', 'run.c')
# These are built for each instruction set.
multiply_sources = files('../simd/multiply.c')
