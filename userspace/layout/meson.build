# SPDX-License-Identifier: MIT
library_sources += files(
  'box.c',
  'copy.c',
  'dispatch.c',
  'format.c',
  'parse.c',
  'relayout.c',
  'shape.c',
  'strided.c',
  'tiling.c',
  'type.c',
)

copy_isas = {'baseline': ['-DVECTOR_SIZE=16']}
if host_machine.cpu_family() == 'x86_64'
  copy_isas += {
    'avx2': ['-DVECTOR_SIZE=32', '-mavx2'],
    'avx512': ['-DVECTOR_SIZE=64', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl'],
  }
endif
# Some loops are unrolled, or written for the vectoriser. With sanitizers that only slows the build.
copy_is_sanitized = get_option('b_sanitize') != 'none'
foreach isa, flags : copy_isas
  library_variants += static_library('copy_' + isa, 'kernels.c',
    c_args: [flags, '-DKERNELS=tsr_kernels_' + isa, '-DKERNELS_NAME="@0@"'.format(isa),
             copy_is_sanitized ? ['-DUNROLL=', '-g1'] : []],
    include_directories: userspace_inc,
    override_options: [copy_is_sanitized ? 'optimization=1' : 'optimization=3'],
  )
endforeach
