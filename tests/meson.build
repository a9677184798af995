# SPDX-License-Identifier: MIT
cmocka = dependency('cmocka')
test_env = environment({'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'TESSERA_CACHE_DIR': ''})

subdir('unit')
subdir('bringup')
subdir('runtime')
subdir('hosts')
subdir('pjrt')
subdir('fuzz')
subdir('selftests')
