# SPDX-License-Identifier: MIT
table = executable('pjrt_table', 'table.c',
  include_directories: userspace_inc,
  link_with: libtessera_pjrt,
  dependencies: [tessera_dep, cmocka],
)
test('pjrt/table', table, suite: 'unit', protocol: 'tap', env: test_env)
