// SPDX-License-Identifier: MIT
// Written by model.py.
module @jit_score attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<784x96xf32>, %arg1: tensor<96xf32>, %arg2: tensor<96x64xf32>, %arg3: tensor<64xf32>, %arg4: tensor<64x10xf32>, %arg5: tensor<10xf32>, %arg6: tensor<10000x28x28xui8>, %arg7: tensor<10000xui8>) -> (tensor<i32> {jax.result_info = "result"}) {
    %0 = stablehlo.reshape %arg6 : (tensor<10000x28x28xui8>) -> tensor<10000x784xui8>
    %1 = stablehlo.convert %0 : (tensor<10000x784xui8>) -> tensor<10000x784xf32>
    %cst = stablehlo.constant dense<7.300000e+01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10000x784xf32>
    %3 = stablehlo.subtract %1, %2 : tensor<10000x784xf32>
    %cst_0 = stablehlo.constant dense<9.000000e+01> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<10000x784xf32>
    %5 = stablehlo.divide %3, %4 : tensor<10000x784xf32>
    %6 = stablehlo.dot_general %5, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10000x784xf32>, tensor<784x96xf32>) -> tensor<10000x96xf32>
    %7 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<96xf32>) -> tensor<1x96xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<1x96xf32>) -> tensor<10000x96xf32>
    %9 = stablehlo.add %6, %8 : tensor<10000x96xf32>
    %10 = call @relu(%9) : (tensor<10000x96xf32>) -> tensor<10000x96xf32>
    %11 = stablehlo.dot_general %10, %arg2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10000x96xf32>, tensor<96x64xf32>) -> tensor<10000x64xf32>
    %12 = stablehlo.broadcast_in_dim %arg3, dims = [1] : (tensor<64xf32>) -> tensor<1x64xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<1x64xf32>) -> tensor<10000x64xf32>
    %14 = stablehlo.add %11, %13 : tensor<10000x64xf32>
    %15 = call @relu_0(%14) : (tensor<10000x64xf32>) -> tensor<10000x64xf32>
    %16 = stablehlo.dot_general %15, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10000x64xf32>, tensor<64x10xf32>) -> tensor<10000x10xf32>
    %17 = stablehlo.broadcast_in_dim %arg5, dims = [1] : (tensor<10xf32>) -> tensor<1x10xf32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<10000x10xf32>
    %19 = stablehlo.add %16, %18 : tensor<10000x10xf32>
    %20 = call @argmax(%19) : (tensor<10000x10xf32>) -> tensor<10000xi32>
    %21 = stablehlo.convert %arg7 : (tensor<10000xui8>) -> tensor<10000xi32>
    %22 = stablehlo.compare EQ, %20, %21, SIGNED : (tensor<10000xi32>, tensor<10000xi32>) -> tensor<10000xi1>
    %23 = stablehlo.convert %22 : (tensor<10000xi1>) -> tensor<10000xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %24 = stablehlo.reduce(%23 init: %c) applies stablehlo.add across dimensions = [0] : (tensor<10000xi32>, tensor<i32>) -> tensor<i32>
    return %24 : tensor<i32>
  }
  func.func private @relu(%arg0: tensor<10000x96xf32>) -> tensor<10000x96xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10000x96xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<10000x96xf32>
    return %1 : tensor<10000x96xf32>
  }
  func.func private @relu_0(%arg0: tensor<10000x64xf32>) -> tensor<10000x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10000x64xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<10000x64xf32>
    return %1 : tensor<10000x64xf32>
  }
  func.func private @argmax(%arg0: tensor<10000x10xf32>) -> tensor<10000xi32> {
    %0 = stablehlo.iota dim = 1 : tensor<10000x10xi32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [1] : (tensor<10000x10xf32>, tensor<10000x10xi32>, tensor<f32>, tensor<i32>) -> (tensor<10000xf32>, tensor<10000xi32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<10000xi32>
  }
}
