// SPDX-License-Identifier: MIT
!n = tensor<i32>
!token = !stablehlo.token
func.func @main(%first: !token, %pair: tuple<!n, !n>) -> (!token, !n) {
  %count = stablehlo.get_tuple_element %pair[1] : (tuple<!n, !n>) -> !n
  %0:3 = stablehlo.while(%t = %first, %i = %count, %limit = %count) : !token, !n, !n
   cond {
    %more = stablehlo.compare LT, %i, %limit : (!n, !n) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %ready:2 = stablehlo.custom_call @tessera.infeed_ready(%t) {has_side_effect = true} : (!token) -> (tensor<i1>, !token)
    %item:2 = "stablehlo.infeed"(%ready#1) : (!token) -> (!n, !token)
    %next = "stablehlo.if"(%ready#0) ({
      %doubled = func.call @twice(%item#0) : (!n) -> !n
      stablehlo.return %doubled : !n
    }, {
      stablehlo.return %count : !n
    }) : (tensor<i1>) -> !n
    %sent = "stablehlo.outfeed"(%next, %item#1) : (!n, !token) -> !token
    stablehlo.return %sent, %next, %limit : !token, !n, !n
  }
  %1 = "stablehlo.send"(%0#1, %0#0) {channel_handle = #stablehlo.channel_handle<handle = 5, type = 2>, is_host_transfer = true} : (!n, !token) -> !token
  %2:2 = "stablehlo.recv"(%1) {channel_handle = #stablehlo.channel_handle<handle = 6, type = 3>, is_host_transfer = true} : (!token) -> (!n, !token)
  %3 = stablehlo.composite "our.twice" %2#0 {decomposition = @twice} : (!n) -> !n
  %4 = stablehlo.after_all %2#1, %first : !token
  return %4, %3 : !token, !n
}
func.func private @twice(%x: !n) -> !n {
  %0 = stablehlo.add %x, %x : !n
  %1 = stablehlo.optimization_barrier %0 : !n
  return %1 : !n
}
