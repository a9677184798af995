# SPDX-License-Identifier: MIT
open_mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
mpi_sources = files('module.c')
configure_file(
  output: 'release.h',
  configuration: {'TESSERA_RELEASE': '"@0@"'.format(meson.project_version())},
)

# What loads the module is always built.
library_sources += files(
  '../runtime/hosts.c',
  '../runtime/hosts/stream.c',
  '../runtime/hosts/world.c',
)
