# SPDX-License-Identifier: MIT
python = import('python').find_installation(pure: false)

# The package's plugin is one file, with libtessera inside.
shared_library('tessera_pjrt', pjrt_sources,
  c_args: pjrt_args,
  include_directories: public_inc,
  link_whole: internal_lib,
  link_args: [pjrt_link_args, '-Wl,-Bsymbolic'],
  dependencies: library_deps,
  install: true,
  install_dir: python.get_install_dir() / 'tessera',
)

python.install_sources(
  'tessera/__init__.py',
  'tessera/_export.py',
  'tessera/_factor.py',
  'tessera/_feeds.py',
  'tessera/_hooks.py',
  'tessera/_launch.py',
  'tessera/_library.py',
  'tessera/_linalg.py',
  'tessera/_plugin.py',
  'tessera/py.typed',
  subdir: 'tessera',
)

python.install_sources(
  'tessera/_partition/__init__.py',
  'tessera/_partition/localize.py',
  'tessera/_partition/moves.py',
  'tessera/_partition/placement.py',
  'tessera/_partition/program.py',
  'tessera/_partition/rules.py',
  'tessera/_partition/shardy.py',
  subdir: 'tessera/_partition',
)
