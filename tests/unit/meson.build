# SPDX-License-Identifier: MIT
# Each folder sets unit_tests to its programs, as {name: sources}.
foreach folder : ['layout', 'files', 'reader', 'passes', 'emitter', 'engines', 'firmware', 'runtime']
  unit_tests = {}
  subdir(folder)
  foreach name, sources : unit_tests
    program = executable(folder + '_' + name, sources, dependencies: [internal_dep, cmocka])
    suites = name == 'threads' ? ['unit', 'threads'] : ['unit']
    test(folder + '/' + name, program, suite: suites, protocol: 'tap', env: test_env, timeout: 300)
  endforeach
endforeach
subdir('device')
