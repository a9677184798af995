// SPDX-License-Identifier: MIT
!image = tensor<1x4x4x2xf32>
!one = tensor<f32>
func.func @main(%x: !image, %w: tensor<3x3x2x2xf32>, %s: tensor<2xf32>) -> (!image, tensor<1x2xf32>) {
  %zero = stablehlo.constant dense<0.0> : !one
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], reverse = [true, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!image, tensor<3x3x2x2xf32>) -> !image
  %1:3 = "stablehlo.batch_norm_training"(%0, %s, %s) {epsilon = 1.0e-3 : f32, feature_index = 3 : i64} : (!image, tensor<2xf32>, tensor<2xf32>) -> (!image, tensor<2xf32>, tensor<2xf32>)
  %2 = "stablehlo.reduce_window"(%1#0, %zero) <{window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: !one, %b: !one):
    %most = stablehlo.maximum %a, %b : !one
    stablehlo.return %most : !one
  }) : (!image, !one) -> tensor<1x2x2x2xf32>
  %3 = "stablehlo.select_and_scatter"(%0, %2, %zero) <{padding = dense<[[0, 0], [0, 1], [0, 0], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: !one, %b: !one):
    %keep = stablehlo.compare GE, %a, %b : (!one, !one) -> tensor<i1>
    stablehlo.return %keep : tensor<i1>
  }, {
  ^bb0(%a: !one, %b: !one):
    %sum = stablehlo.add %a, %b : !one
    stablehlo.return %sum : !one
  }) : (!image, tensor<1x2x2x2xf32>, !one) -> !image
  %4 = stablehlo.reduce(%2 init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<1x2x2x2xf32>, !one) -> tensor<1x2xf32>
  return %3, %4 : !image, tensor<1x2xf32>
}
