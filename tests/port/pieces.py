# SPDX-License-Identifier: MIT
"""Program text that the tests share."""

# Each product is one tile, so the Nth multiplication of the unit is the Nth that the program does.
TYPES = """!m = tensor<16x16xi8> !s = tensor<16x16xi32> !f = tensor<16x16xf32> !i = tensor<i32>
!t = !stablehlo.token
"""
LAYER = """
func.func private @layer(%x: !m, %w: !m) -> !m {
  %sums = stablehlo.dot %x, %w : (!m, !m) -> !s
  %shift = stablehlo.constant dense<8> : !s
  %low = stablehlo.constant dense<-128> : !s
  %high = stablehlo.constant dense<127> : !s
  %shifted = stablehlo.shift_right_arithmetic %sums, %shift : !s
  %clamped = stablehlo.clamp %low, %shifted, %high : !s
  %y = stablehlo.convert %clamped : (!s) -> !m
  return %y : !m
}
"""
