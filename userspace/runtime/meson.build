# SPDX-License-Identifier: MIT
if not cc.has_header('dlpack/dlpack.h')
  error('cannot find dlpack/dlpack.h: on Debian, run apt install libdlpack-dev')
endif
library_sources += files(
  'arguments.c',
  'backend.c',
  'buffer.c',
  'card/card.c',
  'card/context.c',
  'card/node.c',
  'card/queue.c',
  'card/region.c',
  'channel.c',
  'converter.c',
  'coordinator.c',
  'copy.c',
  'crossing.c',
  'device.c',
  'dlpack.c',
  'embedded.c',
  'event.c',
  'executable.c',
  'feed.c',
  'group.c',
  'group_launch.c',
  'heap.c',
  'host_call.c',
  'item.c',
  'job.c',
  'job_trace.c',
  'joint.c',
  'lane.c',
  'launch.c',
  'link.c',
  'memory.c',
  'mesh.c',
  'names.c',
  'open.c',
  'overflow.c',
  'peers.c',
  'profile.c',
  'queue.c',
  'recorder.c',
  'scatter.c',
  'service.c',
  'staging.c',
  'stock.c',
  'submit.c',
  'thread.c',
  'transfer.c',
  'weights.c',
  'workers.c',
)

# The Python package has no manual page, and must build without scdoc.
if get_option('python')
  subdir_done()
endif
custom_target(
  input: meson.project_source_root() / 'docs/libtessera.3.scd',
  output: 'libtessera.3',
  command: find_program('scdoc', native: true),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man3',
)
