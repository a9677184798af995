# SPDX-License-Identifier: MIT
subdir('fashion-mnist')

executable('serve', 'jax/serve.c', dependencies: [tessera_dep, zlib])
subdir('epoll-server')
subdir('linked-read')
subdir('port')
