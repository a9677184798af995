# SPDX-License-Identifier: MIT
seeds = configuration_data()
seeds.set_quoted('SEEDS', meson.project_source_root() / 'tests/fuzz/seeds')
configure_file(output: 'seeds.h', configuration: seeds)

foreach name : ['bytecode', 'limits', 'rules', 'text']
  unit_tests += {name: files(name + '.c', 'reading.c')}
endforeach
