# SPDX-License-Identifier: MIT
pjrt_sources = files(
  'api.c',
  'buffer.c',
  'callbacks.c',
  'client.c',
  'devices.c',
  'error.c',
  'event.c',
  'execute.c',
  'interrupt.c',
  'lanes.c',
  'layouts.c',
  'loaded.c',
  'options.c',
  'program.c',
  'python.c',
  'shape.c',
)
pjrt_args = '-DTESSERA_VERSION="@0@"'.format(meson.project_version())

# Its thread and its signal handler outlive any client, so it must never be unloaded.
pjrt_link_args = '-Wl,-z,nodelete'
