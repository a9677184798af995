// SPDX-License-Identifier: MIT
"builtin.module"() <{sym_name = "dialects"}> ({
  sdy.mesh @mesh = <["x"=1]>
  "func.func"() <{function_type = (tensor<2xf32>) -> (tensor<1xf32>, tensor<1xi32>), sym_name = "main"}> ({
  ^bb0(%x: tensor<2xf32>):
    %w = stablehlo.constant dense_resource<weights> : tensor<2xf32>
    %0 = sdy.sharding_constraint %x <@mesh, [{"x"}]> : tensor<2xf32>
    %1 = stablehlo.custom_call @Sharding(%0) {mhlo.sharding = "{replicated}"} : (tensor<2xf32>) -> tensor<2xf32>
    %2 = chlo.next_after %1, %w : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
    %n = stablehlo.constant dense<1> : tensor<2xi32>
    %r = "chlo.ragged_dot"(%2, %w, %n) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>} : (tensor<2xf32>, tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
    %3 = chlo.erfc %r : tensor<2xf32> -> tensor<2xf32>
    %values, %indices = chlo.top_k(%3, k = 1) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
    "func.return"(%values, %indices) : (tensor<1xf32>, tensor<1xi32>) -> ()
  }) : () -> ()
}) : () -> ()
{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
