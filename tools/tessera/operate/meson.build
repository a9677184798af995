# SPDX-License-Identifier: MIT
operate_libraries = [libdrm, liburing, zlib]
foreach name, package : {'libkmod': 'libkmod-dev', 'ncursesw': 'libncurses-dev'}
  found = dependency(name, required: false)
  if not found.found()
    error('cannot find @0@: on Debian, run apt install pkgconf @1@'.format(name, package))
  endif
  operate_libraries += found
endforeach

operate_dep = declare_dependency(
  sources: files(
    'cards.c',
    'cdi.c',
    'clients.c',
    'core_dump.c',
    'doctor/card.c',
    'doctor/doctor.c',
    'doctor/exam.c',
    'doctor/image.c',
    'doctor/kernel.c',
    'doctor/process.c',
    'dump.c',
    'metrics.c',
    'pseudo_file.c',
    'reset.c',
    'ring_entries.c',
    'screen.c',
    'table.c',
    'top.c',
    'usage.c',
  ),
  include_directories: uapi_inc,
  dependencies: operate_libraries,
)
