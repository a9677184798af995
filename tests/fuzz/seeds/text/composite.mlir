// SPDX-License-Identifier: MIT
func.func @main(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
 %0 = stablehlo.composite "our.f" %x {composite_attributes = {a = 1, s = "t"}, decomposition = @f} : (tensor<4x4xf32>) -> tensor<4x4xf32>
 return %0 : tensor<4x4xf32> }
func.func private @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> { %0 = stablehlo.negate %x : tensor<4x4xf32>
 return %0 : tensor<4x4xf32> }
