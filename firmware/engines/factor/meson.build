# SPDX-License-Identifier: MIT
factor_sources = files('factor.c')
# These are built for each instruction set.
factor_simd_sources = files('factor_f32.c', 'factor_f64.c')
