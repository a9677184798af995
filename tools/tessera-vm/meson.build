# SPDX-License-Identifier: MIT
# The launcher is written twice, with the paths of the build tree and those of the prefix.
vm_share = get_option('datadir') / 'tessera'
vm_places = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'), get_option('prefix') / vm_share,
  get_option('prefix') / 'lib/firmware',
  check: true,
).stdout().split('\n')
from_bindir = vm_places[0]

tessera_vm = configure_file(input: 'tessera-vm.in', output: 'tessera-vm', configuration: {
  'PACKAGE': meson.current_source_dir(),
  'MODULE': meson.project_source_root(),
  'DEVICE': '../tessera-device/tessera-device',
  'ROM': '../../firmware/ports/riscv/rom.bin',
  'IMAGE': '../../firmware/ports/riscv/rv64.bin',
  'VERSION': meson.project_version(),
})
install_data(
  configure_file(input: 'tessera-vm.in', output: 'tessera-vm.installed', configuration: {
    'PACKAGE': from_bindir,
    'MODULE': from_bindir / 'module',
    'DEVICE': 'tessera-device',
    'ROM': from_bindir / 'firmware/rom.bin',
    'IMAGE': vm_places[1] / 'tessera/rv64.bin',
    'VERSION': meson.project_version(),
  }),
  rename: 'tessera-vm',
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
install_subdir('tessera_vm', install_dir: vm_share, exclude_directories: '__pycache__')

meson.add_install_script('install-module-source', vm_share / 'module')
