# SPDX-License-Identifier: MIT
foreach name : ['dma', 'number', 'supervisor', 'tamper']
  program = executable('device_' + name, name + '.c', dependencies: [device_dep, cmocka])
  test('device/' + name, program, args: tessera_device,
    suite: 'unit', protocol: 'tap', env: test_env, timeout: 300)
endforeach
