# SPDX-License-Identifier: MIT
project('tessera', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2', 'libdir=lib'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-fvisibility=hidden',
  '-Wno-unused-parameter',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)

libm = cc.find_library('m')
threads = dependency('threads')

# Someone who installs from source is told which package to get.
foreach needed : [
  ['libdrm', 'libdrm', [], 'libdrm-dev'],
  ['liburing', 'liburing', ['>= 2.3'], 'liburing-dev'],
  ['xxhash', 'libxxhash', [], 'libxxhash-dev'],
  ['json', 'json-c', [], 'libjson-c-dev'],
  ['zlib', 'zlib', [], 'zlib1g-dev'],
]
  found = dependency(needed[1], version: needed[2], required: false)
  if not found.found()
    error('cannot find @0@: on Debian, run apt install pkgconf @1@'.format(
      ' '.join([needed[1]] + needed[2]), needed[3]))
  endif
  set_variable(needed[0], found)
endforeach

# A folder's headers are included by its name: "layout/shape.h", "core/device.h".
uapi_inc = include_directories('uapi')
public_inc = include_directories('userspace/include')
userspace_inc = include_directories('userspace', 'userspace/include')
firmware_inc = include_directories('firmware')

subdir('firmware')
subdir('userspace')
if get_option('python')
  subdir_done()
endif
subdir('tools')
subdir('examples')
subdir('benchmarks')
if get_option('tests')
  subdir('tests')
endif
