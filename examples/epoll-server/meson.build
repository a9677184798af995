# SPDX-License-Identifier: MIT
epoll_server = executable('epoll-server', 'server.c', dependencies: tessera_dep)
install_data('server.c', install_dir: get_option('datadir') / 'tessera/examples/epoll-server')
