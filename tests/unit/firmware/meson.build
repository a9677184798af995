# SPDX-License-Identifier: MIT
unit_tests = {
  'channel': files('channel.c', 'rig.c'),
  'exchange': files('exchange.c', 'rig.c'),
  'heap': files('heap.c', '../../../firmware/ports/riscv/heap.c'),
  'link': files('link.c', 'rig.c'),
  'memory': files('memory.c', 'rig.c'),
  'quota': files('quota.c'),
  'scheduler': files('scheduler.c', 'rig.c'),
  'teamwork': files('teamwork.c'),
  'threads': files('threads.c'),
}
