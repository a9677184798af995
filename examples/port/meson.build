# SPDX-License-Identifier: MIT
# A real port lists its files in firmware/engines/meson.build. This one lives beside the stock build,
# so it links the objects that are there again, with its own in front.
port_engines = static_library('port_engines',
  'dense.c', 'matmul.c', 'model.c', 'mxu.c', 'own.c',
  c_args: engine_args,
  dependencies: firmware_headers,
)

port_library = shared_library('tessera',
  link_whole: [port_engines, internal_lib],
  dependencies: library_deps,
  link_args: '-Wl,--version-script=' + meson.project_source_root() / 'userspace/libtessera.map',
  soversion: 0,
)

executable('tessera-device',
  objects: tessera_device.extract_all_objects(recursive: false),
  link_whole: port_engines,
  dependencies: device_dep,
)
