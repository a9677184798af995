# SPDX-License-Identifier: MIT
tool = '../../tools/tessera'
program = executable('bringup_patterns', 'patterns.c',
  files(tool / 'bench/timing.c', tool / 'fault.c', tool / 'text.c'),
  include_directories: tool,
  dependencies: [bringup_ladder_dep, tessera_dep, cmocka],
)
test('bringup/patterns', program, suite: 'unit', protocol: 'tap', env: test_env, timeout: 300)
