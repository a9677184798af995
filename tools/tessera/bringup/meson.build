# SPDX-License-Identifier: MIT
libpci = dependency('libpci', version: '>= 3.8', required: false)
if not libpci.found()
  error('cannot find libpci >= 3.8: on Debian, run apt install pkgconf libpci-dev')
endif

register_table = custom_target(
  input: ['register_table.py', meson.project_source_root() / 'uapi/tessera/hw.h'],
  output: 'register_table.h',
  command: [import('python').find_installation(), '-B', '@INPUT@'],
  capture: true,
)

# What the rungs stand on, which a test builds too.
bringup_ladder_dep = declare_dependency(
  sources: [
    register_table,
    files('control.c', 'function.c', 'kernel_log.c', 'ladder.c', 'naming.c'),
    files('patterns.c', 'registers.c'),
  ],
  include_directories: uapi_inc,
  dependencies: [libpci, libdrm],
)

bringup_dep = declare_dependency(
  sources: files(
    'pci.c',
    'regs.c',
    'rungs_bare.c',
    'rungs_driver.c',
    'rungs_runtime.c',
    'selftest.c',
    'session.c',
    'trials.c',
  ),
  dependencies: [bringup_ladder_dep, libm],
)
