# SPDX-License-Identifier: MIT
linked_read = executable('linked-read', 'linked-read.c', dependencies: [tessera_dep, liburing])
install_data('linked-read.c', install_dir: get_option('datadir') / 'tessera/examples/linked-read')
