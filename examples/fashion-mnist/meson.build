# SPDX-License-Identifier: MIT
executable('demo', 'demo.c', dependencies: [tessera_dep, zlib])
install_data('demo.c', 'model.py', 'score.mlir', 'train.mlir',
  install_dir: get_option('datadir') / 'tessera/examples/fashion-mnist',
)
