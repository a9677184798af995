// SPDX-License-Identifier: MIT
!matrix = tensor<3x3xcomplex<f32>>
!one = tensor<complex<f32>>
func.func @main(%a: !matrix, %state: tensor<2xui64>) -> (!matrix, tensor<3x2xcomplex<f32>>, tensor<2xui64>, tensor<3x5xui32>, tensor<3xcomplex<f32>>) {
  %unit = stablehlo.constant dense<(1.0, -2.0)> : !one
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (!matrix, !matrix) -> !matrix
  %1 = stablehlo.cholesky %0, lower = true : !matrix
  %2 = "stablehlo.triangular_solve"(%1, %a) <{left_side = false, lower = true, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false}> : (!matrix, !matrix) -> !matrix
  %3 = "stablehlo.sort"(%2) <{dimension = 1 : i64, is_stable = true}> ({
  ^bb0(%x: !one, %y: !one):
    %less = stablehlo.compare LT, %x, %y : (!one, !one) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (!matrix) -> !matrix
  %4 = stablehlo.abs %3 : (!matrix) -> tensor<3x3xf32>
  %5 = stablehlo.fft %4, type = RFFT, length = [3] : (tensor<3x3xf32>) -> tensor<3x2xcomplex<f32>>
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
  %6 = stablehlo.reduce(%a init: %unit) across dimensions = [0] : (!matrix, !one) -> tensor<3xcomplex<f32>>
   reducer(%x: !one, %y: !one) {
    %product = stablehlo.multiply %x, %y : !one
    stablehlo.return %product : !one
  }
  return %3, %5, %next, %bits, %6 : !matrix, tensor<3x2xcomplex<f32>>, tensor<2xui64>, tensor<3x5xui32>, tensor<3xcomplex<f32>>
}
