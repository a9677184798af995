# SPDX-License-Identifier: MIT
firmware_sources = []
firmware_variants = [] # static libraries built for one instruction set
subdir('core')
core_sources = firmware_sources
subdir('engines')
subdir('ports/host')
if not get_option('python') and not get_option('fuzz')
  subdir('ports/riscv')
endif

firmware_lib = static_library('firmware', firmware_sources,
  include_directories: [firmware_inc, uapi_inc],
  link_whole: firmware_variants,
  dependencies: [libm, threads],
)
firmware_dep = declare_dependency(
  link_with: firmware_lib,
  include_directories: [firmware_inc, uapi_inc],
  dependencies: [libm, threads],
)
