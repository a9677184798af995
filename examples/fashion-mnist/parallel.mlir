// SPDX-License-Identifier: MIT
// Written by model.py.
module @jit_parallel attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: !stablehlo.token {jax.token = true}, %arg1: tensor<ui32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> (!stablehlo.token {jax.token = true}, tensor<784x96xf32> {jax.result_info = "result[0][0]"}, tensor<96xf32> {jax.result_info = "result[0][1]"}, tensor<96x64xf32> {jax.result_info = "result[1][0]"}, tensor<64xf32> {jax.result_info = "result[1][1]"}, tensor<64x10xf32> {jax.result_info = "result[2][0]"}, tensor<10xf32> {jax.result_info = "result[2][1]"}) {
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
    %27:23 = stablehlo.while(%iterArg = %arg0, %iterArg_15 = %arg3, %iterArg_16 = %arg2, %iterArg_17 = %c_14, %iterArg_18 = %arg2, %iterArg_19 = %11, %iterArg_20 = %12, %iterArg_21 = %15, %iterArg_22 = %16, %iterArg_23 = %19, %iterArg_24 = %20, %iterArg_25 = %21, %iterArg_26 = %22, %iterArg_27 = %23, %iterArg_28 = %24, %iterArg_29 = %25, %iterArg_30 = %26, %iterArg_31 = %21, %iterArg_32 = %22, %iterArg_33 = %23, %iterArg_34 = %24, %iterArg_35 = %25, %iterArg_36 = %26) : !stablehlo.token, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
    cond {
      %28 = stablehlo.compare LT, %iterArg_17, %iterArg_18, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %28 : tensor<i1>
    } do {
      %c_37 = stablehlo.constant dense<1> : tensor<i32>
      %28 = stablehlo.add %iterArg_17, %c_37 : tensor<i32>
      %cst_38 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %29 = stablehlo.broadcast_in_dim %cst_38, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %cst_39 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %30 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %cst_40 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %31 = stablehlo.broadcast_in_dim %cst_40, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %cst_41 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %32 = stablehlo.broadcast_in_dim %cst_41, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %cst_42 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %33 = stablehlo.broadcast_in_dim %cst_42, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %cst_43 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %34 = stablehlo.broadcast_in_dim %cst_43, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %c_44 = stablehlo.constant dense<0> : tensor<i32>
      %cst_45 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %35:16 = stablehlo.while(%iterArg_87 = %iterArg, %iterArg_88 = %iterArg_19, %iterArg_89 = %iterArg_20, %iterArg_90 = %iterArg_21, %iterArg_91 = %iterArg_22, %iterArg_92 = %iterArg_23, %iterArg_93 = %iterArg_24, %iterArg_94 = %c_44, %iterArg_95 = %iterArg_15, %iterArg_96 = %cst_45, %iterArg_97 = %29, %iterArg_98 = %30, %iterArg_99 = %31, %iterArg_100 = %32, %iterArg_101 = %33, %iterArg_102 = %34) : !stablehlo.token, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<i32>, tensor<i32>, tensor<f32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
      cond {
        %175 = stablehlo.compare LT, %iterArg_94, %iterArg_95, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %175 : tensor<i1>
      } do {
        %c_103 = stablehlo.constant dense<1> : tensor<i32>
        %175 = stablehlo.add %iterArg_94, %c_103 : tensor<i32>
        %176:3 = "stablehlo.infeed"(%iterArg_87) <{infeed_config = ""}> : (!stablehlo.token) -> (tensor<16x28x28xui8>, tensor<16xui8>, !stablehlo.token)
        %177 = stablehlo.reshape %176#0 : (tensor<16x28x28xui8>) -> tensor<16x784xui8>
        %178 = stablehlo.convert %177 : (tensor<16x784xui8>) -> tensor<16x784xf32>
        %cst_104 = stablehlo.constant dense<7.300000e+01> : tensor<f32>
        %179 = stablehlo.broadcast_in_dim %cst_104, dims = [] : (tensor<f32>) -> tensor<16x784xf32>
        %180 = stablehlo.subtract %178, %179 : tensor<16x784xf32>
        %cst_105 = stablehlo.constant dense<9.000000e+01> : tensor<f32>
        %181 = stablehlo.broadcast_in_dim %cst_105, dims = [] : (tensor<f32>) -> tensor<16x784xf32>
        %182 = stablehlo.divide %180, %181 : tensor<16x784xf32>
        %183 = stablehlo.dot_general %182, %iterArg_88, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x784xf32>, tensor<784x96xf32>) -> tensor<16x96xf32>
        %184 = stablehlo.broadcast_in_dim %iterArg_89, dims = [1] : (tensor<96xf32>) -> tensor<1x96xf32>
        %185 = stablehlo.broadcast_in_dim %184, dims = [0, 1] : (tensor<1x96xf32>) -> tensor<16x96xf32>
        %186 = stablehlo.add %183, %185 : tensor<16x96xf32>
        %187 = func.call @relu(%186) : (tensor<16x96xf32>) -> tensor<16x96xf32>
        %cst_106 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %188 = stablehlo.broadcast_in_dim %cst_106, dims = [] : (tensor<f32>) -> tensor<16x96xf32>
        %189 = stablehlo.compare GT, %186, %188, FLOAT : (tensor<16x96xf32>, tensor<16x96xf32>) -> tensor<16x96xi1>
        %cst_107 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %190 = stablehlo.broadcast_in_dim %cst_107, dims = [] : (tensor<f32>) -> tensor<16x96xf32>
        %191 = stablehlo.dot_general %187, %iterArg_90, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x96xf32>, tensor<96x64xf32>) -> tensor<16x64xf32>
        %192 = stablehlo.broadcast_in_dim %iterArg_91, dims = [1] : (tensor<64xf32>) -> tensor<1x64xf32>
        %193 = stablehlo.broadcast_in_dim %192, dims = [0, 1] : (tensor<1x64xf32>) -> tensor<16x64xf32>
        %194 = stablehlo.add %191, %193 : tensor<16x64xf32>
        %195 = func.call @relu_0(%194) : (tensor<16x64xf32>) -> tensor<16x64xf32>
        %cst_108 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %196 = stablehlo.broadcast_in_dim %cst_108, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
        %197 = stablehlo.compare GT, %194, %196, FLOAT : (tensor<16x64xf32>, tensor<16x64xf32>) -> tensor<16x64xi1>
        %cst_109 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %198 = stablehlo.broadcast_in_dim %cst_109, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
        %199 = stablehlo.dot_general %195, %iterArg_92, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64xf32>, tensor<64x10xf32>) -> tensor<16x10xf32>
        %200 = stablehlo.broadcast_in_dim %iterArg_93, dims = [1] : (tensor<10xf32>) -> tensor<1x10xf32>
        %201 = stablehlo.broadcast_in_dim %200, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<16x10xf32>
        %202 = stablehlo.add %199, %201 : tensor<16x10xf32>
        %203:3 = func.call @log_softmax(%202) : (tensor<16x10xf32>) -> (tensor<16x10xf32>, tensor<16x10xf32>, tensor<16x1xf32>)
        %204 = func.call @_one_hot(%176#1) : (tensor<16xui8>) -> tensor<16x10xf32>
        %205 = stablehlo.multiply %203#0, %204 : tensor<16x10xf32>
        %cst_110 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %206 = stablehlo.reduce(%205 init: %cst_110) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<f32>
        %207 = stablehlo.negate %206 : tensor<f32>
        %cst_111 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
        %208 = stablehlo.divide %207, %cst_111 : tensor<f32>
        %cst_112 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
        %cst_113 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
        %209 = stablehlo.divide %cst_112, %cst_113 : tensor<f32>
        %210 = stablehlo.negate %209 : tensor<f32>
        %211 = stablehlo.broadcast_in_dim %210, dims = [] : (tensor<f32>) -> tensor<16x10xf32>
        %212 = stablehlo.multiply %211, %204 : tensor<16x10xf32>
        %213 = func.call @log_softmax_1(%203#1, %203#2, %212) : (tensor<16x10xf32>, tensor<16x1xf32>, tensor<16x10xf32>) -> tensor<16x10xf32>
        %cst_114 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %214 = stablehlo.reduce(%213 init: %cst_114) applies stablehlo.add across dimensions = [0] : (tensor<16x10xf32>, tensor<f32>) -> tensor<10xf32>
        %215 = stablehlo.reshape %214 : (tensor<10xf32>) -> tensor<1x10xf32>
        %cst_115 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %216 = stablehlo.reduce(%215 init: %cst_115) applies stablehlo.add across dimensions = [0] : (tensor<1x10xf32>, tensor<f32>) -> tensor<10xf32>
        %217 = stablehlo.dot_general %213, %195, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x10xf32>, tensor<16x64xf32>) -> tensor<10x64xf32>
        %218 = stablehlo.transpose %217, dims = [1, 0] : (tensor<10x64xf32>) -> tensor<64x10xf32>
        %219 = stablehlo.dot_general %213, %iterArg_92, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x10xf32>, tensor<64x10xf32>) -> tensor<16x64xf32>
        %cst_116 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %220 = stablehlo.broadcast_in_dim %cst_116, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
        %221 = stablehlo.select %197, %219, %220 : tensor<16x64xi1>, tensor<16x64xf32>
        %cst_117 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %222 = stablehlo.reduce(%221 init: %cst_117) applies stablehlo.add across dimensions = [0] : (tensor<16x64xf32>, tensor<f32>) -> tensor<64xf32>
        %223 = stablehlo.reshape %222 : (tensor<64xf32>) -> tensor<1x64xf32>
        %cst_118 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %224 = stablehlo.reduce(%223 init: %cst_118) applies stablehlo.add across dimensions = [0] : (tensor<1x64xf32>, tensor<f32>) -> tensor<64xf32>
        %225 = stablehlo.dot_general %221, %187, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64xf32>, tensor<16x96xf32>) -> tensor<64x96xf32>
        %226 = stablehlo.transpose %225, dims = [1, 0] : (tensor<64x96xf32>) -> tensor<96x64xf32>
        %227 = stablehlo.dot_general %221, %iterArg_90, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64xf32>, tensor<96x64xf32>) -> tensor<16x96xf32>
        %cst_119 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %228 = stablehlo.broadcast_in_dim %cst_119, dims = [] : (tensor<f32>) -> tensor<16x96xf32>
        %229 = stablehlo.select %189, %227, %228 : tensor<16x96xi1>, tensor<16x96xf32>
        %cst_120 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %230 = stablehlo.reduce(%229 init: %cst_120) applies stablehlo.add across dimensions = [0] : (tensor<16x96xf32>, tensor<f32>) -> tensor<96xf32>
        %231 = stablehlo.reshape %230 : (tensor<96xf32>) -> tensor<1x96xf32>
        %cst_121 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
        %232 = stablehlo.reduce(%231 init: %cst_121) applies stablehlo.add across dimensions = [0] : (tensor<1x96xf32>, tensor<f32>) -> tensor<96xf32>
        %233 = stablehlo.dot_general %229, %182, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x96xf32>, tensor<16x784xf32>) -> tensor<96x784xf32>
        %234 = stablehlo.transpose %233, dims = [1, 0] : (tensor<96x784xf32>) -> tensor<784x96xf32>
        %235 = stablehlo.convert %iterArg_96 : tensor<f32>
        %236 = stablehlo.add %235, %208 : tensor<f32>
        %237 = stablehlo.add %iterArg_97, %234 : tensor<784x96xf32>
        %238 = stablehlo.add %iterArg_98, %232 : tensor<96xf32>
        %239 = stablehlo.add %iterArg_99, %226 : tensor<96x64xf32>
        %240 = stablehlo.add %iterArg_100, %224 : tensor<64xf32>
        %241 = stablehlo.add %iterArg_101, %218 : tensor<64x10xf32>
        %242 = stablehlo.add %iterArg_102, %216 : tensor<10xf32>
        stablehlo.return %176#2, %iterArg_88, %iterArg_89, %iterArg_90, %iterArg_91, %iterArg_92, %iterArg_93, %175, %iterArg_95, %236, %237, %238, %239, %240, %241, %242 : !stablehlo.token, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<i32>, tensor<i32>, tensor<f32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
      }
      %36 = "stablehlo.all_reduce"(%35#9) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<f32>) -> tensor<f32>
      %cst_46 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %37 = stablehlo.divide %36, %cst_46 : tensor<f32>
      %38 = "stablehlo.all_reduce"(%35#10) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<784x96xf32>) -> tensor<784x96xf32>
      %cst_47 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %39 = stablehlo.broadcast_in_dim %cst_47, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %40 = stablehlo.divide %38, %39 : tensor<784x96xf32>
      %41 = "stablehlo.all_reduce"(%35#11) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<96xf32>) -> tensor<96xf32>
      %cst_48 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %42 = stablehlo.broadcast_in_dim %cst_48, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %43 = stablehlo.divide %41, %42 : tensor<96xf32>
      %44 = "stablehlo.all_reduce"(%35#12) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<96x64xf32>) -> tensor<96x64xf32>
      %cst_49 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %45 = stablehlo.broadcast_in_dim %cst_49, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %46 = stablehlo.divide %44, %45 : tensor<96x64xf32>
      %47 = "stablehlo.all_reduce"(%35#13) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<64xf32>) -> tensor<64xf32>
      %cst_50 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %48 = stablehlo.broadcast_in_dim %cst_50, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %49 = stablehlo.divide %47, %48 : tensor<64xf32>
      %50 = "stablehlo.all_reduce"(%35#14) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<64x10xf32>) -> tensor<64x10xf32>
      %cst_51 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %51 = stablehlo.broadcast_in_dim %cst_51, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %52 = stablehlo.divide %50, %51 : tensor<64x10xf32>
      %53 = "stablehlo.all_reduce"(%35#15) <{replica_groups = dense<> : tensor<0x0xi64>}> ({
      ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
        %175 = stablehlo.add %arg4, %arg5 : tensor<f32>
        stablehlo.return %175 : tensor<f32>
      }) : (tensor<10xf32>) -> tensor<10xf32>
      %cst_52 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
      %54 = stablehlo.broadcast_in_dim %cst_52, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %55 = stablehlo.divide %53, %54 : tensor<10xf32>
      %56 = "stablehlo.outfeed"(%37, %35#0) <{outfeed_config = ""}> : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
      %c_53 = stablehlo.constant dense<1> : tensor<i32>
      %57 = stablehlo.add %iterArg_17, %c_53 : tensor<i32>
      %58 = stablehlo.convert %57 : (tensor<i32>) -> tensor<f32>
      %cst_54 = stablehlo.constant dense<1.000000e+02> : tensor<f32>
      %59 = stablehlo.divide %58, %cst_54 : tensor<f32>
      %60 = stablehlo.convert %iterArg_17 : (tensor<i32>) -> tensor<f32>
      %61 = stablehlo.convert %iterArg_16 : (tensor<i32>) -> tensor<f32>
      %62 = stablehlo.divide %60, %61 : tensor<f32>
      %cst_55 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %63 = stablehlo.subtract %cst_55, %62 : tensor<f32>
      %64 = stablehlo.convert %59 : tensor<f32>
      %65 = stablehlo.minimum %64, %63 : tensor<f32>
      %cst_56 = stablehlo.constant dense<3.000000e-03> : tensor<f32>
      %66 = stablehlo.multiply %cst_56, %65 : tensor<f32>
      %cst_57 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %67 = stablehlo.broadcast_in_dim %cst_57, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %68 = stablehlo.multiply %67, %iterArg_25 : tensor<784x96xf32>
      %cst_58 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %69 = stablehlo.broadcast_in_dim %cst_58, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %70 = stablehlo.multiply %69, %40 : tensor<784x96xf32>
      %71 = stablehlo.add %68, %70 : tensor<784x96xf32>
      %cst_59 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %72 = stablehlo.broadcast_in_dim %cst_59, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %73 = stablehlo.multiply %72, %iterArg_26 : tensor<96xf32>
      %cst_60 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %74 = stablehlo.broadcast_in_dim %cst_60, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %75 = stablehlo.multiply %74, %43 : tensor<96xf32>
      %76 = stablehlo.add %73, %75 : tensor<96xf32>
      %cst_61 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %77 = stablehlo.broadcast_in_dim %cst_61, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %78 = stablehlo.multiply %77, %iterArg_27 : tensor<96x64xf32>
      %cst_62 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %79 = stablehlo.broadcast_in_dim %cst_62, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %80 = stablehlo.multiply %79, %46 : tensor<96x64xf32>
      %81 = stablehlo.add %78, %80 : tensor<96x64xf32>
      %cst_63 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %82 = stablehlo.broadcast_in_dim %cst_63, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %83 = stablehlo.multiply %82, %iterArg_28 : tensor<64xf32>
      %cst_64 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %84 = stablehlo.broadcast_in_dim %cst_64, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %85 = stablehlo.multiply %84, %49 : tensor<64xf32>
      %86 = stablehlo.add %83, %85 : tensor<64xf32>
      %cst_65 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %87 = stablehlo.broadcast_in_dim %cst_65, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %88 = stablehlo.multiply %87, %iterArg_29 : tensor<64x10xf32>
      %cst_66 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %89 = stablehlo.broadcast_in_dim %cst_66, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %90 = stablehlo.multiply %89, %52 : tensor<64x10xf32>
      %91 = stablehlo.add %88, %90 : tensor<64x10xf32>
      %cst_67 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %92 = stablehlo.broadcast_in_dim %cst_67, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %93 = stablehlo.multiply %92, %iterArg_30 : tensor<10xf32>
      %cst_68 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
      %94 = stablehlo.broadcast_in_dim %cst_68, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %95 = stablehlo.multiply %94, %55 : tensor<10xf32>
      %96 = stablehlo.add %93, %95 : tensor<10xf32>
      %cst_69 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %97 = stablehlo.broadcast_in_dim %cst_69, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %98 = stablehlo.multiply %97, %iterArg_31 : tensor<784x96xf32>
      %cst_70 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %99 = stablehlo.broadcast_in_dim %cst_70, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %100 = stablehlo.multiply %99, %40 : tensor<784x96xf32>
      %101 = stablehlo.multiply %100, %40 : tensor<784x96xf32>
      %102 = stablehlo.add %98, %101 : tensor<784x96xf32>
      %cst_71 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %103 = stablehlo.broadcast_in_dim %cst_71, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %104 = stablehlo.multiply %103, %iterArg_32 : tensor<96xf32>
      %cst_72 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %105 = stablehlo.broadcast_in_dim %cst_72, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %106 = stablehlo.multiply %105, %43 : tensor<96xf32>
      %107 = stablehlo.multiply %106, %43 : tensor<96xf32>
      %108 = stablehlo.add %104, %107 : tensor<96xf32>
      %cst_73 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %109 = stablehlo.broadcast_in_dim %cst_73, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %110 = stablehlo.multiply %109, %iterArg_33 : tensor<96x64xf32>
      %cst_74 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %111 = stablehlo.broadcast_in_dim %cst_74, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %112 = stablehlo.multiply %111, %46 : tensor<96x64xf32>
      %113 = stablehlo.multiply %112, %46 : tensor<96x64xf32>
      %114 = stablehlo.add %110, %113 : tensor<96x64xf32>
      %cst_75 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %115 = stablehlo.broadcast_in_dim %cst_75, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %116 = stablehlo.multiply %115, %iterArg_34 : tensor<64xf32>
      %cst_76 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %117 = stablehlo.broadcast_in_dim %cst_76, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %118 = stablehlo.multiply %117, %49 : tensor<64xf32>
      %119 = stablehlo.multiply %118, %49 : tensor<64xf32>
      %120 = stablehlo.add %116, %119 : tensor<64xf32>
      %cst_77 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %121 = stablehlo.broadcast_in_dim %cst_77, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %122 = stablehlo.multiply %121, %iterArg_35 : tensor<64x10xf32>
      %cst_78 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %123 = stablehlo.broadcast_in_dim %cst_78, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %124 = stablehlo.multiply %123, %52 : tensor<64x10xf32>
      %125 = stablehlo.multiply %124, %52 : tensor<64x10xf32>
      %126 = stablehlo.add %122, %125 : tensor<64x10xf32>
      %cst_79 = stablehlo.constant dense<9.900000e-01> : tensor<f32>
      %127 = stablehlo.broadcast_in_dim %cst_79, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %128 = stablehlo.multiply %127, %iterArg_36 : tensor<10xf32>
      %cst_80 = stablehlo.constant dense<0.00999999977> : tensor<f32>
      %129 = stablehlo.broadcast_in_dim %cst_80, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %130 = stablehlo.multiply %129, %55 : tensor<10xf32>
      %131 = stablehlo.multiply %130, %55 : tensor<10xf32>
      %132 = stablehlo.add %128, %131 : tensor<10xf32>
      %133 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %134 = stablehlo.multiply %133, %71 : tensor<784x96xf32>
      %135 = stablehlo.sqrt %102 : tensor<784x96xf32>
      %cst_81 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %136 = stablehlo.broadcast_in_dim %cst_81, dims = [] : (tensor<f32>) -> tensor<784x96xf32>
      %137 = stablehlo.add %135, %136 : tensor<784x96xf32>
      %138 = stablehlo.divide %134, %137 : tensor<784x96xf32>
      %139 = stablehlo.subtract %iterArg_19, %138 : tensor<784x96xf32>
      %140 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %141 = stablehlo.multiply %140, %76 : tensor<96xf32>
      %142 = stablehlo.sqrt %108 : tensor<96xf32>
      %cst_82 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %143 = stablehlo.broadcast_in_dim %cst_82, dims = [] : (tensor<f32>) -> tensor<96xf32>
      %144 = stablehlo.add %142, %143 : tensor<96xf32>
      %145 = stablehlo.divide %141, %144 : tensor<96xf32>
      %146 = stablehlo.subtract %iterArg_20, %145 : tensor<96xf32>
      %147 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %148 = stablehlo.multiply %147, %81 : tensor<96x64xf32>
      %149 = stablehlo.sqrt %114 : tensor<96x64xf32>
      %cst_83 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %150 = stablehlo.broadcast_in_dim %cst_83, dims = [] : (tensor<f32>) -> tensor<96x64xf32>
      %151 = stablehlo.add %149, %150 : tensor<96x64xf32>
      %152 = stablehlo.divide %148, %151 : tensor<96x64xf32>
      %153 = stablehlo.subtract %iterArg_21, %152 : tensor<96x64xf32>
      %154 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %155 = stablehlo.multiply %154, %86 : tensor<64xf32>
      %156 = stablehlo.sqrt %120 : tensor<64xf32>
      %cst_84 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %157 = stablehlo.broadcast_in_dim %cst_84, dims = [] : (tensor<f32>) -> tensor<64xf32>
      %158 = stablehlo.add %156, %157 : tensor<64xf32>
      %159 = stablehlo.divide %155, %158 : tensor<64xf32>
      %160 = stablehlo.subtract %iterArg_22, %159 : tensor<64xf32>
      %161 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %162 = stablehlo.multiply %161, %91 : tensor<64x10xf32>
      %163 = stablehlo.sqrt %126 : tensor<64x10xf32>
      %cst_85 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %164 = stablehlo.broadcast_in_dim %cst_85, dims = [] : (tensor<f32>) -> tensor<64x10xf32>
      %165 = stablehlo.add %163, %164 : tensor<64x10xf32>
      %166 = stablehlo.divide %162, %165 : tensor<64x10xf32>
      %167 = stablehlo.subtract %iterArg_23, %166 : tensor<64x10xf32>
      %168 = stablehlo.broadcast_in_dim %66, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %169 = stablehlo.multiply %168, %96 : tensor<10xf32>
      %170 = stablehlo.sqrt %132 : tensor<10xf32>
      %cst_86 = stablehlo.constant dense<9.99999993E-9> : tensor<f32>
      %171 = stablehlo.broadcast_in_dim %cst_86, dims = [] : (tensor<f32>) -> tensor<10xf32>
      %172 = stablehlo.add %170, %171 : tensor<10xf32>
      %173 = stablehlo.divide %169, %172 : tensor<10xf32>
      %174 = stablehlo.subtract %iterArg_24, %173 : tensor<10xf32>
      stablehlo.return %56, %iterArg_15, %iterArg_16, %28, %iterArg_18, %139, %146, %153, %160, %167, %174, %71, %76, %81, %86, %91, %96, %102, %108, %114, %120, %126, %132 : !stablehlo.token, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
    }
    return %27#0, %27#5, %27#6, %27#7, %27#8, %27#9, %27#10 : !stablehlo.token, tensor<784x96xf32>, tensor<96xf32>, tensor<96x64xf32>, tensor<64xf32>, tensor<64x10xf32>, tensor<10xf32>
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
  func.func private @relu(%arg0: tensor<16x96xf32>) -> tensor<16x96xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x96xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<16x96xf32>
    return %1 : tensor<16x96xf32>
  }
  func.func private @relu_0(%arg0: tensor<16x64xf32>) -> tensor<16x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<16x64xf32>
    return %1 : tensor<16x64xf32>
  }
  func.func private @log_softmax(%arg0: tensor<16x10xf32>) -> (tensor<16x10xf32>, tensor<16x10xf32>, tensor<16x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<16xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<16xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<16xf32>) -> tensor<16x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<16x1xf32>) -> tensor<16x10xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<16x10xf32>
    %6 = stablehlo.exponential %5 : tensor<16x10xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<16xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<16xf32>) -> tensor<16x1xf32>
    %9 = stablehlo.log %8 : tensor<16x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<16x1xf32>) -> tensor<16x10xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<16x10xf32>
    return %11, %6, %8 : tensor<16x10xf32>, tensor<16x10xf32>, tensor<16x1xf32>
  }
  func.func private @_one_hot(%arg0: tensor<16xui8>) -> tensor<16x10xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<16xui8>) -> tensor<16x1xui8>
    %1 = stablehlo.iota dim = 1 : tensor<1x10xui8>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<16x1xui8>) -> tensor<16x10xui8>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x10xui8>) -> tensor<16x10xui8>
    %4 = stablehlo.compare EQ, %2, %3, UNSIGNED : (tensor<16x10xui8>, tensor<16x10xui8>) -> tensor<16x10xi1>
    %5 = stablehlo.convert %4 : (tensor<16x10xi1>) -> tensor<16x10xf32>
    return %5 : tensor<16x10xf32>
  }
  func.func private @log_softmax_1(%arg0: tensor<16x10xf32>, %arg1: tensor<16x1xf32>, %arg2: tensor<16x10xf32>) -> tensor<16x10xf32> {
    %0 = stablehlo.negate %arg2 : tensor<16x10xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<16xf32>
    %2 = stablehlo.reshape %1 : (tensor<16xf32>) -> tensor<16x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<16x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<16x1xf32>, tensor<f32>) -> tensor<16xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<16xf32>) -> tensor<16x10xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<16x10xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<16x10xf32>
    return %7 : tensor<16x10xf32>
  }
}
