# SPDX-License-Identifier: MIT
"""StableHLO for several devices, which the tests of one host and of two share."""


def summed(name: str, value: str, tensor: str, groups: list[list[int]]) -> str:
    scalar = f"tensor<{tensor.rpartition('x')[2]}>"
    return f"""{name} = "stablehlo.all_reduce"({value}) ({{
    ^bb0(%l: {scalar}, %r: {scalar}):
      %s = stablehlo.add %l, %r : {scalar}
      stablehlo.return %s : {scalar}
    }}) {{replica_groups = dense<{groups}> : tensor<{len(groups)}x{len(groups[0])}xi64>}}
      : (tensor<{tensor}>) -> tensor<{tensor}>"""


def all_reduce(tensor: str, count: int) -> str:
    """Returns the sum over all replicas, the replica's own argument, and its number."""
    types = f"tensor<{tensor}>, tensor<{tensor}>, tensor<ui32>"
    return f"""func.func @main(%a: tensor<{tensor}>) -> ({types}) {{
  {summed("%sum", "%a", tensor, [list(range(count))])}
  %id = stablehlo.replica_id : tensor<ui32>
  return %sum, %a, %id : {types}
}}
"""


def feed_sums(tensor: str, count: int, alone: bool = False) -> str:
    """As often as its argument says, takes an item and outfeeds it with the sum in its group."""
    groups = [[replica] for replica in range(count)] if alone else [list(range(count))]
    item = f"tensor<{tensor}>"
    return f"""func.func @main(%count: tensor<i32>) -> tensor<i32> {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %start = stablehlo.after_all : !stablehlo.token
  %end:2 = stablehlo.while(%i = %zero, %token = %start) : tensor<i32>, !stablehlo.token
  cond {{
    %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }} do {{
    %in:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> ({item}, !stablehlo.token)
    {summed("%sum", "%in#0", tensor, groups)}
    %after = "stablehlo.outfeed"(%in#0, %sum, %in#1)
        : ({item}, {item}, !stablehlo.token) -> !stablehlo.token
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %after : tensor<i32>, !stablehlo.token
  }}
  return %end#0 : tensor<i32>
}}
"""
