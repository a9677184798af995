# SPDX-License-Identifier: MIT
library_sources = []
library_variants = [] # static libraries built for one instruction set
subdir('error')
subdir('trace')
subdir('layout')
subdir('files')
subdir('compiler')
subdir('runtime')
subdir('mpi')
subdir('pjrt')

firmware_headers = firmware_dep.partial_dependency(includes: true)
library_deps = [firmware_headers, libm, threads, libdrm, liburing, xxhash, json, zlib]

# Unit tests link this, to reach what the shared library hides.
internal_lib = static_library('internal', library_sources,
  c_args: '-fno-plt',
  include_directories: userspace_inc,
  link_whole: [library_variants, firmware_lib], # whole, so that a clash of names is an error
  dependencies: library_deps,
)
internal_dep = declare_dependency(
  link_with: internal_lib,
  include_directories: userspace_inc,
  dependencies: library_deps,
)

if get_option('python')
  subdir('python')
endif

# It is built in this folder, since libtessera looks for it beside itself.
if open_mpi.found()
  shared_module('tessera_mpi', mpi_sources,
    include_directories: userspace_inc,
    dependencies: open_mpi,
    install: true,
    install_dir: (get_option('python') ? python.get_install_dir() : get_option('libdir')) / 'tessera',
  )
endif

if get_option('python')
  subdir_done()
endif

libtessera = shared_library('tessera',
  link_whole: internal_lib,
  dependencies: library_deps,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libtessera.map',
  link_depends: 'libtessera.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
tessera_dep = declare_dependency(link_with: libtessera, include_directories: public_inc)

libtessera_pjrt = shared_library('tessera_pjrt', pjrt_sources,
  c_args: pjrt_args,
  link_args: pjrt_link_args,
  dependencies: [tessera_dep, threads],
  install: true,
  install_rpath: '$ORIGIN',
)

install_subdir('include/tessera', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'tessera',
  description: 'Runtime and StableHLO compiler for Tessera tensor accelerators',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-ltessera'],
)
