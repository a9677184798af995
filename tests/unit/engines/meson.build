# SPDX-License-Identifier: MIT
# The inner loops at the width of AVX-512, without its instructions, so that any machine tests them.
simd_wide = static_library('simd_wide', simd_sources['off'], simd_sources['fast'],
  c_args: [simd_args, '-O1', '-ffp-contract=off', '-DTSR_VECTOR_SIZE=64', '-DTSR_VARIANT=wide'],
  include_directories: [firmware_inc, uapi_inc],
)
engines_rig = static_library('engines_rig',
  files('reference.c', 'reference_value.c', 'rig.c', 'rig_run.c'),
  c_args: '-fno-strict-aliasing',
  dependencies: [firmware_dep, cmocka],
)
foreach name : [
  'factor', 'jacobi', 'loader', 'lookups', 'loop', 'matmul', 'movement', 'operations',
  'routine', 'rows',
]
  program = executable('engines_' + name, name + '.c',
    link_with: [engines_rig, simd_wide],
    dependencies: [firmware_dep, cmocka],
  )
  test('engines/' + name, program, suite: 'unit', protocol: 'tap', env: test_env, timeout: 300)
endforeach
