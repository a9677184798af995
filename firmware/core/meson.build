# SPDX-License-Identifier: MIT
firmware_sources += files('program.c', 'verify.c', 'verify_instr.c', 'verify_kernel.c', 'verify_view.c')
firmware_sources += files(
  'account.c',
  'buffer.c',
  'channel.c',
  'command.c',
  'context.c',
  'device.c',
  'dma.c',
  'exchange.c',
  'firmware.c',
  'interpreter.c',
  'launch.c',
  'link.c',
  'queue.c',
  'request.c',
  'run.c',
  'scheduler.c',
  'share.c',
  'teamwork.c',
)
