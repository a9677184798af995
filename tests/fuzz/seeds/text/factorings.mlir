// SPDX-License-Identifier: MIT
!a = tensor<2x3x3xf32>
!v = tensor<2x3xf32>
!p = tensor<2x3xi32>
!z = tensor<3x3xcomplex<f64>>
func.func @main(%a: !a, %z: !z) -> (!a, !p, !z) {
  %0:3 = stablehlo.custom_call @LuDecomposition(%a) : (!a) -> (!a, !p, !p)
  %1 = stablehlo.custom_call @tessera.lu_pivots_to_permutation(%0#1) : (!p) -> !p
  %2:2 = stablehlo.custom_call @Qr(%0#0) : (!a) -> (!a, !v)
  %3 = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%2#0, %2#1) : (!a, !v) -> !a
  %4:3 = stablehlo.custom_call @tessera.svd(%3) : (!a) -> (!v, !a, !a)
  %5 = stablehlo.custom_call @tessera.tridiagonal_solve(%2#1, %4#0, %2#1, %4#1) : (!v, !v, !v, !a) -> !a
  %6:2 = stablehlo.custom_call @Eigh(%z) {backend_config = "0,1,100,1e-6"} : (!z) -> (!z, tensor<3xf64>)
  return %5, %1, %6#0 : !a, !p, !z
}
