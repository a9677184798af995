# SPDX-License-Identifier: MIT
device_lib = static_library('device',
  'board.c', 'dma.c', 'faults.c', 'ivshmem.c', 'number.c', 'riscv.c',
  'spoiler.c', 'supervisor.c', 'tamper.c',
  dependencies: firmware_dep,
)
device_dep = declare_dependency(
  link_with: device_lib,
  include_directories: '.',
  dependencies: firmware_dep,
)
tessera_device = executable('tessera-device', 'main.c',
  c_args: '-DTSR_DEVICE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: device_dep,
  install: true,
)
