# SPDX-License-Identifier: MIT
subdir('tessera')
subdir('tessera-device')
subdir('tessera-vm')

foreach tool : ['tessera', 'tessera-device', 'tessera-vm']
  custom_target(
    input: meson.project_source_root() / 'docs' / tool + '.1.scd',
    output: tool + '.1',
    command: find_program('scdoc', native: true),
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
  # bash-completion loads the file that has the command's name.
  install_data('completion.bash',
    rename: tool,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach
