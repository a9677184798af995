// SPDX-License-Identifier: MIT
!one = tensor<f16>
!matrix = tensor<2x3xf16>
func.func @main(%x: !matrix, %v: tensor<3xf16>, %at: tensor<4xi32>, %low: !one) -> (tensor<2xf16>, tensor<3x2xf16>, tensor<2x4xf16>, tensor<4x4xf16>) {
  %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi64>
  %ones = stablehlo.constant dense<1> : tensor<2xi64>
  %ends = stablehlo.constant dense<[0, -2]> : tensor<2xi64>
  %0 = stablehlo.broadcast %v, sizes = [2] : (tensor<3xf16>) -> !matrix
  %1 = stablehlo.rng %low, %low, %shape, distribution = NORMAL : (!one, !one, tensor<2xi64>) -> !matrix
  %2 = "stablehlo.map"(%0, %1) ({
  ^bb0(%a: !one, %b: !one):
    %sum = stablehlo.add %a, %low : !one
    stablehlo.return %sum : !one
  }) {dimensions = array<i64: 0, 1>} : (!matrix, !matrix) -> !matrix
  %3 = stablehlo.dot %2, %v : (!matrix, tensor<3xf16>) -> tensor<2xf16>
  %4 = stablehlo.einsum %x, %v, config = "ab,b->ba" : (!matrix, tensor<3xf16>) -> tensor<3x2xf16>
  %5 = "stablehlo.torch_index_select"(%x, %at) {batch_dims = 0 : i64, dim = 1 : i64} : (!matrix, tensor<4xi32>) -> tensor<2x4xf16>
  %6 = stablehlo.dynamic_pad %x, %low, %ones, %ends, %ones : (!matrix, !one, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<4x4xf16>
  return %3, %4, %5, %6 : tensor<2xf16>, tensor<3x2xf16>, tensor<2x4xf16>, tensor<4x4xf16>
}
