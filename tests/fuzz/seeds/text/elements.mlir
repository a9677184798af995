// SPDX-License-Identifier: MIT
#place = loc("model.py":3:7)
module @elements attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%x: tensor<4xf32> {tf.aliasing_output = 0 : i32} loc("params['w']"), %n: tensor<4xi8> {jax.buffer_donor = true, mhlo.layout_mode = "auto"} loc("n")) -> (tensor<4xf32> {jax.result_info = "result[0]"}, tensor<2xui16>, tensor<3xi1>) {
    %two = stablehlo.constant dense<2.0> : tensor<f32>
    %list = stablehlo.constant dense<[1.5, -0.0, 0x7F800000, 1.0e-3]> : tensor<4xf32>
    %bits = stablehlo.constant dense<"0x01FF7F80"> : tensor<4xi8>
    %flags = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
    %small = stablehlo.constant dense<[-8, 7, 0, -1]> : tensor<4xi4>
    %0 = stablehlo.exponential %x : tensor<4xf32> loc(#exp)
    %1 = stablehlo.tanh %0 : tensor<4xf32>
    %2 = stablehlo.clamp %two, %1, %list : (tensor<f32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %3 = stablehlo.compare LT, %2, %x, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %4 = stablehlo.reduce_precision %2, format = e5m10 : tensor<4xf32>
    %5 = stablehlo.convert %small : (tensor<4xi4>) -> tensor<4xf32>
    %6 = stablehlo.select %3, %4, %5 : tensor<4xi1>, tensor<4xf32>
    %7 = stablehlo.divide %bits, %bits : tensor<4xi8>
    %8 = stablehlo.shift_right_arithmetic %n, %7 : tensor<4xi8>
    %9 = stablehlo.reshape %8 : (tensor<4xi8>) -> tensor<2x2xi8>
    %10 = stablehlo.bitcast_convert %9 : (tensor<2x2xi8>) -> tensor<2xui16>
    %11 = stablehlo.not %flags : tensor<3xi1>
    return %6, %10, %11 : tensor<4xf32>, tensor<2xui16>, tensor<3xi1>
  }
}
#exp = loc("jit(f)/exp"(callsite(#place at "train.py":9:1 to :8)))
