// SPDX-License-Identifier: MIT
// Written by model.py.
module @jit_train attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: !stablehlo.token {jax.token = true}, %arg1: tensor<ui32>, %arg2: tensor<i32>) -> (!stablehlo.token {jax.token = true}, tensor<784x96xf32> {jax.result_info = "result[0][0]"}, tensor<96xf32> {jax.result_info = "result[0][1]"}, tensor<96x64xf32> {jax.result_info = "result[1][0]"}, tensor<64xf32> {jax.result_info = "result[1][1]"}, tensor<64x10xf32> {jax.result_info = "result[2][0]"}, tensor<10xf32> {jax.result_info = "result[2][1]"}) {
    %c = stablehlo.constant dense<32> : tensor<ui32>
    %0 = stablehlo.shift_right_logical %arg1, %c : tensor<ui32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<ui32>) -> tensor<1xui32>
    %c_0 = stablehlo.constant dense<4294967295> : tensor<ui32>
    %2 = stablehlo.and %arg1, %c_0 : tensor<ui32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<1xui32>
    %4 = stablehlo.concatenate %1, %3, dim = 0 : (tensor<1xui32>, tensor<1xui32>) -> tensor<2xui32>
    %c_1 = stablehlo.constant dense<-1> : tensor<i32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %5 = call @_uniform(%4, %c_1, %cst) : (tensor<2xui32>, tensor<i32>, tensor<f32>) -> tensor<82048xf32>
    %6 = stablehlo.slice %5 [0:75264] : (tensor<82048xf32>) -> tensor<75264xf32>
    %7 = stablehlo.slice %5 [75264:81408] : (tensor<82048xf32>) -> tensor<6144xf32>
    %8 = stablehlo.slice %5 [81408:82048] : (tensor<82048xf32>) -> tensor<640xf32>
    %9 = stablehlo.reshape %6 : (tensor<75264xf32>) -> tensor<784x96xf32>
    %cst_2 = stablehlo.constant dense<2.800000e+01> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
    %11 = stablehlo.divide %9, %10 : tensor<784x96xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<96xf32>
    %13 = stablehlo.reshape %7 : (tensor<6144xf32>) -> tensor<96x64xf32>
    %cst_4 = stablehlo.constant dense<9.79795932> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
    %15 = stablehlo.divide %13, %14 : tensor<96x64xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %17 = stablehlo.reshape %8 : (tensor<640xf32>) -> tensor<64x10xf32>
    %cst_6 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
    %19 = stablehlo.divide %17, %18 : tensor<64x10xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<96xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %27:22 = stablehlo.while(%iterArg = %arg0, %iterArg_15 = %arg2, %iterArg_16 = %c_14, %iterArg_17 = %arg2, %iterArg_18 = %11, %iterArg_19 = %12, %iterArg_20 = %15, %iterArg_21 = %16, %iterArg_22 = %19, %iterArg_23 = %20, %iterArg_24 = %21, %iterArg_25 = %22, %iterArg_26 = %23, %iterArg_27 = %24, %iterArg_28 = %25, %iterArg_29 = %26, %iterArg_30 = %21, %iterArg_31 = %22, %iterArg_32 = %23, %iterArg_33 = %24, %iterArg_34 = %25, %iterArg_35 = %26) : !stablehlo.token, tensor<i32>, tensor<i32>, tensor<i32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
    cond {
      %28 = stablehlo.compare LT, %iterArg_16, %iterArg_17, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %28 : tensor<i1>
    } do {
      %c_36 = stablehlo.constant dense<1> : tensor<i32>
      %28 = stablehlo.add %iterArg_16, %c_36 : tensor<i32>
      %29:3 = "stablehlo.infeed"(%iterArg) <{infeed_config = ""}> : (!stablehlo.token) -> (tensor<128x28x28xui8>, tensor<128xui8>, !stablehlo.token)
      %30 = stablehlo.reshape %29#0 : (tensor<128x28x28xui8>) -> tensor<128x784xui8>
      %31 = stablehlo.convert %30 : (tensor<128x784xui8>) -> tensor<128x784xf32>
      %cst_37 = stablehlo.constant dense<7.300000e+01> : tensor<f32>
      %32 = stablehlo.broadcast_in_dim %cst_37, dims = [] : (tensor<f32>) -> tensor<128x784xf32>
      %33 = stablehlo.subtract %31, %32 : tensor<128x784xf32>
      %cst_38 = stablehlo.constant dense<9.000000e+01> : tensor<f32>
      %34 = stablehlo.broadcast_in_dim %cst_38, dims = [] : (tensor<f32>) -> tensor<128x784xf32>
      %35 = stablehlo.divide %33, %34 : tensor<128x784xf32>
      %36 = stablehlo.dot_general %35, %iterArg_18, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x784xf32>, tensor<784x96xf32>) -> tensor<128x96xf32>
      %37 = stablehlo.broadcast_in_dim %iterArg_19, dims = [1] : (tensor<96xf32>) -> tensor<1x96xf32>
      %38 = stablehlo.broadcast_in_dim %37, dims = [0, 1] : (tensor<1x96xf32>) -> tensor<128x96xf32>
      %39 = stablehlo.add %36, %38 : tensor<128x96xf32>
      %40 = func.call @relu(%39) : (tensor<128x96xf32>) -> tensor<128x96xf32>
      %cst_39 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %41 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<128x96xf32>
      %42 = stablehlo.compare GT, %39, %41, FLOAT : (tensor<128x96xf32>, tensor<128x96xf32>) -> tensor<128x96xi1>
      %cst_40 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %43 = stablehlo.broadcast_in_dim %cst_40, dims = [] : (tensor<f32>) -> tensor<128x96xf32>
      %44 = stablehlo.dot_general %40, %iterArg_20, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x96xf32>, tensor<96x64xf32>) -> tensor<128x64xf32>
      %45 = stablehlo.broadcast_in_dim %iterArg_21, dims = [1] : (tensor<64xf32>) -> tensor<1x64xf32>
      %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1] : (tensor<1x64xf32>) -> tensor<128x64xf32>
      %47 = stablehlo.add %44, %46 : tensor<128x64xf32>
      %48 = func.call @relu_0(%47) : (tensor<128x64xf32>) -> tensor<128x64xf32>
      %cst_41 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %49 = stablehlo.broadcast_in_dim %cst_41, dims = [] : (tensor<f32>) -> tensor<128x64xf32>
      %50 = stablehlo.compare GT, %47, %49, FLOAT : (tensor<128x64xf32>, tensor<128x64xf32>) -> tensor<128x64xi1>
      %cst_42 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %51 = stablehlo.broadcast_in_dim %cst_42, dims = [] : (tensor<f32>) -> tensor<128x64xf32>
      %52 = stablehlo.dot_general %48, %iterArg_22, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x64xf32>, tensor<64x10xf32>) -> tensor<128x10xf32>
      %53 = stablehlo.broadcast_in_dim %iterArg_23, dims = [1] : (tensor<10xf32>) -> tensor<1x10xf32>
      %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<128x10xf32>
      %55 = stablehlo.add %52, %54 : tensor<128x10xf32>
      %56:3 = func.call @log_softmax(%55) : (tensor<128x10xf32>) -> (tensor<128x10xf32>, tensor<128x10xf32>, tensor<128x1xf32>)
      %57 = func.call @_one_hot(%29#1) : (tensor<128xui8>) -> tensor<128x10xf32>
      %58 = stablehlo.multiply %56#0, %57 : tensor<128x10xf32>
      %cst_43 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %59 = stablehlo.reduce(%58 init: %cst_43) applies stablehlo.add across dimensions = [0, 1] : (tensor<128x10xf32>, tensor<f32>) -> tensor<f32>
      %60 = stablehlo.negate %59 : tensor<f32>
      %cst_44 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
      %61 = stablehlo.divide %60, %cst_44 : tensor<f32>
      %cst_45 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %cst_46 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
      %62 = stablehlo.divide %cst_45, %cst_46 : tensor<f32>
      %63 = stablehlo.negate %62 : tensor<f32>
      %64 = stablehlo.broadcast_in_dim %63, dims = [] : (tensor<f32>) -> tensor<128x10xf32>
      %65 = stablehlo.multiply %64, %57 : tensor<128x10xf32>
      %66 = func.call @log_softmax_1(%56#1, %56#2, %65) : (tensor<128x10xf32>, tensor<128x1xf32>, tensor<128x10xf32>) -> tensor<128x10xf32>
      %cst_47 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %67 = stablehlo.reduce(%66 init: %cst_47) applies stablehlo.add across dimensions = [0] : (tensor<128x10xf32>, tensor<f32>) -> tensor<10xf32>
      %68 = stablehlo.reshape %67 : (tensor<10xf32>) -> tensor<1x10xf32>
      %cst_48 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %69 = stablehlo.reduce(%68 init: %cst_48) applies stablehlo.add across dimensions = [0] : (tensor<1x10xf32>, tensor<f32>) -> tensor<10xf32>
      %70 = stablehlo.dot_general %66, %48, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x10xf32>, tensor<128x64xf32>) -> tensor<10x64xf32>
      %71 = stablehlo.transpose %70, dims = [1, 0] : (tensor<10x64xf32>) -> tensor<64x10xf32>
      %72 = stablehlo.dot_general %66, %iterArg_22, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<128x10xf32>, tensor<64x10xf32>) -> tensor<128x64xf32>
      %cst_49 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %73 = stablehlo.broadcast_in_dim %cst_49, dims = [] : (tensor<f32>) -> tensor<128x64xf32>
      %74 = stablehlo.select %50, %72, %73 : tensor<128x64xi1>, tensor<128x64xf32>
      %cst_50 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %75 = stablehlo.reduce(%74 init: %cst_50) applies stablehlo.add across dimensions = [0] : (tensor<128x64xf32>, tensor<f32>) -> tensor<64xf32>
      %76 = stablehlo.reshape %75 : (tensor<64xf32>) -> tensor<1x64xf32>
      %cst_51 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %77 = stablehlo.reduce(%76 init: %cst_51) applies stablehlo.add across dimensions = [0] : (tensor<1x64xf32>, tensor<f32>) -> tensor<64xf32>
      %78 = stablehlo.dot_general %74, %40, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x64xf32>, tensor<128x96xf32>) -> tensor<64x96xf32>
      %79 = stablehlo.transpose %78, dims = [1, 0] : (tensor<64x96xf32>) -> tensor<96x64xf32>
      %80 = stablehlo.dot_general %74, %iterArg_20, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<128x64xf32>, tensor<96x64xf32>) -> tensor<128x96xf32>
      %cst_52 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %81 = stablehlo.broadcast_in_dim %cst_52, dims = [] : (tensor<f32>) -> tensor<128x96xf32>
      %82 = stablehlo.select %42, %80, %81 : tensor<128x96xi1>, tensor<128x96xf32>
      %cst_53 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %83 = stablehlo.reduce(%82 init: %cst_53) applies stablehlo.add across dimensions = [0] : (tensor<128x96xf32>, tensor<f32>) -> tensor<96xf32>
      %84 = stablehlo.reshape %83 : (tensor<96xf32>) -> tensor<1x96xf32>
      %cst_54 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %85 = stablehlo.reduce(%84 init: %cst_54) applies stablehlo.add across dimensions = [0] : (tensor<1x96xf32>, tensor<f32>) -> tensor<96xf32>
      %86 = stablehlo.dot_general %82, %35, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x96xf32>, tensor<128x784xf32>) -> tensor<96x784xf32>
      %87 = stablehlo.transpose %86, dims = [1, 0] : (tensor<96x784xf32>) -> tensor<784x96xf32>
      %88 = "stablehlo.outfeed"(%61, %29#2) <{outfeed_config = ""}> : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
      %c_55 = stablehlo.constant dense<1> : tensor<i32>
      %89 = stablehlo.add %iterArg_16, %c_55 : tensor<i32>
      %90 = stablehlo.convert %89 : (tensor<i32>) -> tensor<f32>
      %cst_56 = stablehlo.constant dense<1.000000e+02> : tensor<f32>
      %91 = stablehlo.divide %90, %cst_56 : tensor<f32>
      %92 = stablehlo.convert %iterArg_16 : (tensor<i32>) -> tensor<f32>
      %93 = stablehlo.convert %iterArg_15 : (tensor<i32>) -> tensor<f32>
      %94 = stablehlo.divide %92, %93 : tensor<f32>
      %cst_57 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %95 = stablehlo.subtract %cst_57, %94 : tensor<f32>
      %96 = stablehlo.convert %91 : tensor<f32>
      %97 = stablehlo.minimum %96, %95 : tensor<f32>
      %cst_58 = stablehlo.constant dense<3.000000e-03> : tensor<f32>
      %98 = stablehlo.multiply %cst_58, %97 : tensor<f32>
      %cst_59 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %99 = stablehlo.broadcast_in_dim %cst_59, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %100 = stablehlo.multiply %99, %iterArg_24 : tensor<784x96xf32>
      %cst_60 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %101 = stablehlo.broadcast_in_dim %cst_60, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %102 = stablehlo.multiply %101, %87 : tensor<784x96xf32>
      %103 = stablehlo.add %100, %102 : tensor<784x96xf32>
      %cst_61 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %104 = stablehlo.broadcast_in_dim %cst_61, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %105 = stablehlo.multiply %104, %iterArg_25 : tensor<96xf32>
      %cst_62 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %106 = stablehlo.broadcast_in_dim %cst_62, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %107 = stablehlo.multiply %106, %85 : tensor<96xf32>
      %108 = stablehlo.add %105, %107 : tensor<96xf32>
      %cst_63 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %109 = stablehlo.broadcast_in_dim %cst_63, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %110 = stablehlo.multiply %109, %iterArg_26 : tensor<96x64xf32>
      %cst_64 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %111 = stablehlo.broadcast_in_dim %cst_64, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %112 = stablehlo.multiply %111, %79 : tensor<96x64xf32>
      %113 = stablehlo.add %110, %112 : tensor<96x64xf32>
      %cst_65 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %114 = stablehlo.broadcast_in_dim %cst_65, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %115 = stablehlo.multiply %114, %iterArg_27 : tensor<64xf32>
      %cst_66 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %116 = stablehlo.broadcast_in_dim %cst_66, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %117 = stablehlo.multiply %116, %77 : tensor<64xf32>
      %118 = stablehlo.add %115, %117 : tensor<64xf32>
      %cst_67 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %119 = stablehlo.broadcast_in_dim %cst_67, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %120 = stablehlo.multiply %119, %iterArg_28 : tensor<64x10xf32>
      %cst_68 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %121 = stablehlo.broadcast_in_dim %cst_68, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %122 = stablehlo.multiply %121, %71 : tensor<64x10xf32>
      %123 = stablehlo.add %120, %122 : tensor<64x10xf32>
      %cst_69 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %124 = stablehlo.broadcast_in_dim %cst_69, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %125 = stablehlo.multiply %124, %iterArg_29 : tensor<10xf32>
      %cst_70 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %126 = stablehlo.broadcast_in_dim %cst_70, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %127 = stablehlo.multiply %126, %69 : tensor<10xf32>
      %128 = stablehlo.add %125, %127 : tensor<10xf32>
      %cst_71 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %129 = stablehlo.broadcast_in_dim %cst_71, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %130 = stablehlo.multiply %129, %iterArg_30 : tensor<784x96xf32>
      %cst_72 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %131 = stablehlo.broadcast_in_dim %cst_72, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %132 = stablehlo.multiply %131, %87 : tensor<784x96xf32>
      %133 = stablehlo.multiply %132, %87 : tensor<784x96xf32>
      %134 = stablehlo.add %130, %133 : tensor<784x96xf32>
      %cst_73 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %135 = stablehlo.broadcast_in_dim %cst_73, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %136 = stablehlo.multiply %135, %iterArg_31 : tensor<96xf32>
      %cst_74 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %137 = stablehlo.broadcast_in_dim %cst_74, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %138 = stablehlo.multiply %137, %85 : tensor<96xf32>
      %139 = stablehlo.multiply %138, %85 : tensor<96xf32>
      %140 = stablehlo.add %136, %139 : tensor<96xf32>
      %cst_75 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %141 = stablehlo.broadcast_in_dim %cst_75, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %142 = stablehlo.multiply %141, %iterArg_32 : tensor<96x64xf32>
      %cst_76 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %143 = stablehlo.broadcast_in_dim %cst_76, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %144 = stablehlo.multiply %143, %79 : tensor<96x64xf32>
      %145 = stablehlo.multiply %144, %79 : tensor<96x64xf32>
      %146 = stablehlo.add %142, %145 : tensor<96x64xf32>
      %cst_77 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %147 = stablehlo.broadcast_in_dim %cst_77, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %148 = stablehlo.multiply %147, %iterArg_33 : tensor<64xf32>
      %cst_78 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %149 = stablehlo.broadcast_in_dim %cst_78, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %150 = stablehlo.multiply %149, %77 : tensor<64xf32>
      %151 = stablehlo.multiply %150, %77 : tensor<64xf32>
      %152 = stablehlo.add %148, %151 : tensor<64xf32>
      %cst_79 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %153 = stablehlo.broadcast_in_dim %cst_79, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %154 = stablehlo.multiply %153, %iterArg_34 : tensor<64x10xf32>
      %cst_80 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %155 = stablehlo.broadcast_in_dim %cst_80, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %156 = stablehlo.multiply %155, %71 : tensor<64x10xf32>
      %157 = stablehlo.multiply %156, %71 : tensor<64x10xf32>
      %158 = stablehlo.add %154, %157 : tensor<64x10xf32>
      %cst_81 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %159 = stablehlo.broadcast_in_dim %cst_81, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %160 = stablehlo.multiply %159, %iterArg_35 : tensor<10xf32>
      %cst_82 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %161 = stablehlo.broadcast_in_dim %cst_82, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %162 = stablehlo.multiply %161, %69 : tensor<10xf32>
      %163 = stablehlo.multiply %162, %69 : tensor<10xf32>
      %164 = stablehlo.add %160, %163 : tensor<10xf32>
      %165 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %166 = stablehlo.multiply %165, %103 : tensor<784x96xf32>
      %167 = stablehlo.sqrt %134 : tensor<784x96xf32>
      %cst_83 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %168 = stablehlo.broadcast_in_dim %cst_83, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %169 = stablehlo.add %167, %168 : tensor<784x96xf32>
      %170 = stablehlo.divide %166, %169 : tensor<784x96xf32>
      %171 = stablehlo.subtract %iterArg_18, %170 : tensor<784x96xf32>
      %172 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %173 = stablehlo.multiply %172, %108 : tensor<96xf32>
      %174 = stablehlo.sqrt %140 : tensor<96xf32>
      %cst_84 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %175 = stablehlo.broadcast_in_dim %cst_84, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %176 = stablehlo.add %174, %175 : tensor<96xf32>
      %177 = stablehlo.divide %173, %176 : tensor<96xf32>
      %178 = stablehlo.subtract %iterArg_19, %177 : tensor<96xf32>
      %179 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %180 = stablehlo.multiply %179, %113 : tensor<96x64xf32>
      %181 = stablehlo.sqrt %146 : tensor<96x64xf32>
      %cst_85 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %182 = stablehlo.broadcast_in_dim %cst_85, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %183 = stablehlo.add %181, %182 : tensor<96x64xf32>
      %184 = stablehlo.divide %180, %183 : tensor<96x64xf32>
      %185 = stablehlo.subtract %iterArg_20, %184 : tensor<96x64xf32>
      %186 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %187 = stablehlo.multiply %186, %118 : tensor<64xf32>
      %188 = stablehlo.sqrt %152 : tensor<64xf32>
      %cst_86 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %189 = stablehlo.broadcast_in_dim %cst_86, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %190 = stablehlo.add %188, %189 : tensor<64xf32>
      %191 = stablehlo.divide %187, %190 : tensor<64xf32>
      %192 = stablehlo.subtract %iterArg_21, %191 : tensor<64xf32>
      %193 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %194 = stablehlo.multiply %193, %123 : tensor<64x10xf32>
      %195 = stablehlo.sqrt %158 : tensor<64x10xf32>
      %cst_87 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %196 = stablehlo.broadcast_in_dim %cst_87, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %197 = stablehlo.add %195, %196 : tensor<64x10xf32>
      %198 = stablehlo.divide %194, %197 : tensor<64x10xf32>
      %199 = stablehlo.subtract %iterArg_22, %198 : tensor<64x10xf32>
      %200 = stablehlo.broadcast_in_dim %98, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %201 = stablehlo.multiply %200, %128 : tensor<10xf32>
      %202 = stablehlo.sqrt %164 : tensor<10xf32>
      %cst_88 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %203 = stablehlo.broadcast_in_dim %cst_88, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %204 = stablehlo.add %202, %203 : tensor<10xf32>
      %205 = stablehlo.divide %201, %204 : tensor<10xf32>
      %206 = stablehlo.subtract %iterArg_23, %205 : tensor<10xf32>
      stablehlo.return %88, %iterArg_15, %28, %iterArg_17, %171, %178, %185, %192, %199, %206, %103, %108, %113, %118, %123, %128, %134, %140, %146, %152, %158, %164 : !stablehlo.token, tensor<i32>, tensor<i32>, tensor<i32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
    }
    return %27#0, %27#4, %27#5, %27#6, %27#7, %27#8, %27#9 : !stablehlo.token, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
  }
  func.func private @_uniform(%arg0: tensor<2xui32>, %arg1: tensor<i32>, %arg2: tensor<f32>) -> tensor<82048xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.convert %arg2 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %4 = stablehlo.slice %arg0 [0:1] : (tensor<2xui32>) -> tensor<1xui32>
    %5 = stablehlo.reshape %4 : (tensor<1xui32>) -> tensor<ui32>
    %6 = stablehlo.slice %arg0 [1:2] : (tensor<2xui32>) -> tensor<1xui32>
    %7 = stablehlo.reshape %6 : (tensor<1xui32>) -> tensor<ui32>
    %8 = stablehlo.iota dim = 0 : tensor<82048xui64>
    %c = stablehlo.constant dense<1> : tensor<ui64>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<82048xui64>
    %10 = stablehlo.multiply %9, %8 : tensor<82048xui64>
    %c_0 = stablehlo.constant dense<32> : tensor<ui64>
    %11 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<82048xui64>
    %12 = stablehlo.shift_right_logical %10, %11 : tensor<82048xui64>
    %13 = stablehlo.convert %10 : (tensor<82048xui64>) -> tensor<82048xui32>
    %14 = stablehlo.convert %12 : (tensor<82048xui64>) -> tensor<82048xui32>
    %15:2 = call @threefry2x32(%5, %7, %14, %13) : (tensor<ui32>, tensor<ui32>, tensor<82048xui32>, tensor<82048xui32>) -> (tensor<82048xui32>, tensor<82048xui32>)
    %16 = stablehlo.xor %15#0, %15#1 : tensor<82048xui32>
    %c_1 = stablehlo.constant dense<9> : tensor<ui32>
    %17 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %18 = stablehlo.shift_right_logical %16, %17 : tensor<82048xui32>
    %c_2 = stablehlo.constant dense<1065353216> : tensor<ui32>
    %19 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %20 = stablehlo.or %18, %19 : tensor<82048xui32>
    %21 = stablehlo.bitcast_convert %20 : (tensor<82048xui32>) -> tensor<82048xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<82048xf32>
    %23 = stablehlo.subtract %21, %22 : tensor<82048xf32>
    %24 = stablehlo.subtract %3, %2 : tensor<1xf32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [0] : (tensor<1xf32>) -> tensor<82048xf32>
    %26 = stablehlo.multiply %23, %25 : tensor<82048xf32>
    %27 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xf32>) -> tensor<82048xf32>
    %28 = stablehlo.add %26, %27 : tensor<82048xf32>
    %29 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xf32>) -> tensor<82048xf32>
    %30 = stablehlo.maximum %29, %28 : tensor<82048xf32>
    return %30 : tensor<82048xf32>
  }
  func.func private @threefry2x32(%arg0: tensor<ui32>, %arg1: tensor<ui32>, %arg2: tensor<82048xui32>, %arg3: tensor<82048xui32>) -> (tensor<82048xui32>, tensor<82048xui32>) {
    %c = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_0 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %0 = stablehlo.xor %arg0, %arg1 : tensor<ui32>
    %c_1 = stablehlo.constant dense<466688986> : tensor<ui32>
    %1 = stablehlo.xor %0, %c_1 : tensor<ui32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %3 = stablehlo.add %arg2, %2 : tensor<82048xui32>
    %4 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %5 = stablehlo.add %arg3, %4 : tensor<82048xui32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %6:9 = stablehlo.while(%iterArg = %c_3, %iterArg_4 = %c_2, %iterArg_5 = %3, %iterArg_6 = %5, %iterArg_7 = %arg1, %iterArg_8 = %1, %iterArg_9 = %arg0, %iterArg_10 = %c, %iterArg_11 = %c_0) : tensor<i32>, tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_12 = stablehlo.constant dense<5> : tensor<i32>
      %7 = stablehlo.compare LT, %iterArg, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %7 : tensor<i1>
    } do {
      %7:8 = func.call @closed_call(%iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11) : (tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) -> (tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>)
      %c_12 = stablehlo.constant dense<1> : tensor<i32>
      %8 = stablehlo.add %iterArg, %c_12 : tensor<i32>
      stablehlo.return %8, %7#0, %7#1, %7#2, %7#3, %7#4, %7#5, %7#6, %7#7 : tensor<i32>, tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    }
    return %6#2, %6#3 : tensor<82048xui32>, tensor<82048xui32>
  }
  func.func private @closed_call(%arg0: tensor<i32>, %arg1: tensor<82048xui32>, %arg2: tensor<82048xui32>, %arg3: tensor<ui32>, %arg4: tensor<ui32>, %arg5: tensor<ui32>, %arg6: tensor<4xui32>, %arg7: tensor<4xui32>) -> (tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg0, %c : tensor<i32>
    %1 = stablehlo.slice %arg6 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
    %2 = stablehlo.reshape %1 : (tensor<1xui32>) -> tensor<ui32>
    %3 = stablehlo.add %arg1, %arg2 : tensor<82048xui32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %5 = stablehlo.shift_left %arg2, %4 : tensor<82048xui32>
    %c_0 = stablehlo.constant dense<32> : tensor<ui32>
    %6 = stablehlo.subtract %c_0, %2 : tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %8 = stablehlo.shift_right_logical %arg2, %7 : tensor<82048xui32>
    %9 = stablehlo.or %5, %8 : tensor<82048xui32>
    %10 = stablehlo.xor %3, %9 : tensor<82048xui32>
    %11 = stablehlo.slice %arg6 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
    %12 = stablehlo.reshape %11 : (tensor<1xui32>) -> tensor<ui32>
    %13 = stablehlo.add %3, %10 : tensor<82048xui32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %15 = stablehlo.shift_left %10, %14 : tensor<82048xui32>
    %c_1 = stablehlo.constant dense<32> : tensor<ui32>
    %16 = stablehlo.subtract %c_1, %12 : tensor<ui32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %18 = stablehlo.shift_right_logical %10, %17 : tensor<82048xui32>
    %19 = stablehlo.or %15, %18 : tensor<82048xui32>
    %20 = stablehlo.xor %13, %19 : tensor<82048xui32>
    %21 = stablehlo.slice %arg6 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
    %22 = stablehlo.reshape %21 : (tensor<1xui32>) -> tensor<ui32>
    %23 = stablehlo.add %13, %20 : tensor<82048xui32>
    %24 = stablehlo.broadcast_in_dim %22, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %25 = stablehlo.shift_left %20, %24 : tensor<82048xui32>
    %c_2 = stablehlo.constant dense<32> : tensor<ui32>
    %26 = stablehlo.subtract %c_2, %22 : tensor<ui32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %28 = stablehlo.shift_right_logical %20, %27 : tensor<82048xui32>
    %29 = stablehlo.or %25, %28 : tensor<82048xui32>
    %30 = stablehlo.xor %23, %29 : tensor<82048xui32>
    %31 = stablehlo.slice %arg6 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
    %32 = stablehlo.reshape %31 : (tensor<1xui32>) -> tensor<ui32>
    %33 = stablehlo.add %23, %30 : tensor<82048xui32>
    %34 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %35 = stablehlo.shift_left %30, %34 : tensor<82048xui32>
    %c_3 = stablehlo.constant dense<32> : tensor<ui32>
    %36 = stablehlo.subtract %c_3, %32 : tensor<ui32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %38 = stablehlo.shift_right_logical %30, %37 : tensor<82048xui32>
    %39 = stablehlo.or %35, %38 : tensor<82048xui32>
    %40 = stablehlo.xor %33, %39 : tensor<82048xui32>
    %41 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %42 = stablehlo.add %33, %41 : tensor<82048xui32>
    %43 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %44 = stablehlo.add %40, %43 : tensor<82048xui32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %45 = stablehlo.add %arg0, %c_4 : tensor<i32>
    %46 = stablehlo.convert %45 : (tensor<i32>) -> tensor<ui32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [] : (tensor<ui32>) -> tensor<82048xui32>
    %48 = stablehlo.add %44, %47 : tensor<82048xui32>
    return %0, %42, %48, %arg4, %arg5, %arg3, %arg7, %arg6 : tensor<i32>, tensor<82048xui32>, tensor<82048xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
  }
  func.func private @relu(%arg0: tensor<128x96xf32>) -> tensor<128x96xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x96xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<128x96xf32>
    return %1 : tensor<128x96xf32>
  }
  func.func private @relu_0(%arg0: tensor<128x64xf32>) -> tensor<128x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x64xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<128x64xf32>
    return %1 : tensor<128x64xf32>
  }
  func.func private @log_softmax(%arg0: tensor<128x10xf32>) -> (tensor<128x10xf32>, tensor<128x10xf32>, tensor<128x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<128x10xf32>, tensor<f32>) -> tensor<128xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<128xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x10xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<128x10xf32>
    %6 = stablehlo.exponential %5 : tensor<128x10xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<128x10xf32>, tensor<f32>) -> tensor<128xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %9 = stablehlo.log %8 : tensor<128x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x10xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<128x10xf32>
    return %11, %6, %8 : tensor<128x10xf32>, tensor<128x10xf32>, tensor<128x1xf32>
  }
  func.func private @_one_hot(%arg0: tensor<128xui8>) -> tensor<128x10xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<128xui8>) -> tensor<128x1xui8>
    %1 = stablehlo.iota dim = 1 : tensor<1x10xui8>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<128x1xui8>) -> tensor<128x10xui8>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x10xui8>) -> tensor<128x10xui8>
    %4 = stablehlo.compare EQ, %2, %3, UNSIGNED : (tensor<128x10xui8>, tensor<128x10xui8>) -> tensor<128x10xi1>
    %5 = stablehlo.convert %4 : (tensor<128x10xi1>) -> tensor<128x10xf32>
    return %5 : tensor<128x10xf32>
  }
  func.func private @log_softmax_1(%arg0: tensor<128x10xf32>, %arg1: tensor<128x1xf32>, %arg2: tensor<128x10xf32>) -> tensor<128x10xf32> {
    %0 = stablehlo.negate %arg2 : tensor<128x10xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<128x10xf32>, tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.reshape %1 : (tensor<128xf32>) -> tensor<128x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<128x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<128xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<128xf32>) -> tensor<128x10xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<128x10xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<128x10xf32>
    return %7 : tensor<128x10xf32>
  }
}
