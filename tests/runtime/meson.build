# SPDX-License-Identifier: MIT
# These use the public API alone, on whichever device the environment names.
runtime_deps = [tessera_dep, cmocka, json, threads, libdrm, liburing]
runtime_fixture = static_library('runtime_fixture', 'fixture.c', 'own_threads.c',
  dependencies: runtime_deps,
)

foreach name, suite : {
  'device': 'runtime',
  'copies': 'runtime',
  'launches': 'runtime',
  'queues': 'runtime',
  'feeds': 'runtime',
  'host_calls': 'runtime',
  'lifetimes': 'runtime',
  'products': 'runtime',
  'trace': 'runtime',
  'embedded': 'runtime-embedded',
  'card': 'runtime-card',
}
  program = executable(name, name + '.c', link_with: runtime_fixture, dependencies: runtime_deps)
  test('runtime/' + name, program, suite: suite, protocol: 'tap', env: test_env, timeout: 300)
endforeach

program = executable('groups',
  files(
    'group/cards.c',
    'group/collectives.c',
    'group/copies.c',
    'group/embedded.c',
    'group/failures.c',
    'group/launches.c',
    'group/team.c',
  ),
  link_with: runtime_fixture,
  dependencies: runtime_deps,
)
foreach kind, suite : {'embedded': 'runtime-embedded', 'cards': ['runtime-card', 'vm=--devices=4']}
  test('runtime/groups-' + kind, program,
    args: kind,
    suite: suite,
    protocol: 'tap',
    env: test_env,
    timeout: 300,
  )
endforeach

program = executable('large', 'large.c', link_with: runtime_fixture, dependencies: runtime_deps)
foreach suite, size : {'runtime-long': '4104', 'runtime-card-long': '1024'}
  test('runtime/large-' + size, program,
    suite: suite,
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'TESSERA_CACHE_DIR': '', 'TENSOR_MIB': size},
    timeout: 900,
  )
endforeach

program = executable('examples', 'examples.c', dependencies: runtime_deps)
foreach example : [['server', epoll_server, 'runtime'], ['linked-read', linked_read, 'runtime-card']]
  test('runtime/example-' + example[0], program,
    args: [example[0], example[1]],
    suite: example[2],
    protocol: 'tap',
    env: test_env,
    timeout: 300,
  )
endforeach

test('runtime/documents', find_program('python3'),
  args: [files('documents.py'), libtessera, get_option('b_sanitize'), cc.cmd_array()],
  suite: 'docs',
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)
