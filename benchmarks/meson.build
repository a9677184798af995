# SPDX-License-Identifier: MIT
shared_module('fma_loop', 'fma_loop.c', c_args: '-ffp-contract=fast', dependencies: threads,
  build_by_default: false,
)
