# SPDX-License-Identifier: MIT
routine_sources = files('cells.c', 'graph.c', 'operand.c', 'routine.c', 'translate.c')
