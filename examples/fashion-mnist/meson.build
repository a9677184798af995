# SPDX-License-Identifier: MIT
executable('demo', 'demo.c', dependencies: [tessera_dep, zlib])
executable('parallel', 'parallel.c', dependencies: [tessera_dep, zlib, libm])
install_data('demo.c', 'model.py', 'parallel.c', 'parallel.mlir', 'score.mlir', 'train.mlir',
  install_dir: get_option('datadir') / 'tessera/examples/fashion-mnist',
)
