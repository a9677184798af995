// SPDX-License-Identifier: MIT
func.func @main(%x: tensor<4x6xf32>, %i: tensor<i32>, %at: tensor<3x1xi32>) -> (tensor<4x6xf32>, tensor<2x3xf32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi64>
  %0 = stablehlo.iota dim = 0 : tensor<6xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<6xf32>) -> tensor<6x4xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %3 = stablehlo.concatenate %x, %2, dim = 0 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %4 = stablehlo.slice %3 [1:3, 0:6:2] : (tensor<8x6xf32>) -> tensor<2x3xf32>
  %5 = stablehlo.pad %4, %zero, low = [1, -1], high = [0, 1], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3x5xf32>
  %6 = stablehlo.reverse %5, dims = [1] : tensor<3x5xf32>
  %7 = stablehlo.dynamic_slice %6, %i, %i, sizes = [2, 2] : (tensor<3x5xf32>, tensor<i32>, tensor<i32>) -> tensor<2x2xf32>
  %8 = stablehlo.dynamic_update_slice %x, %7, %i, %i : (tensor<4x6xf32>, tensor<2x2xf32>, tensor<i32>, tensor<i32>) -> tensor<4x6xf32>
  %9 = "stablehlo.gather"(%8, %at) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 6>}> : (tensor<4x6xf32>, tensor<3x1xi32>) -> tensor<3x6xf32>
  %10 = "stablehlo.scatter"(%x, %at, %9) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = true}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<4x6xf32>, tensor<3x1xi32>, tensor<3x6xf32>) -> tensor<4x6xf32>
  %11 = stablehlo.dynamic_reshape %0, %shape : (tensor<6xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  %12 = stablehlo.get_dimension_size %x, dim = 1 : (tensor<4x6xf32>) -> tensor<i32>
  return %10, %11, %12 : tensor<4x6xf32>, tensor<2x3xf32>, tensor<i32>
}
