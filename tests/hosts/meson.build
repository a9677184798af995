# SPDX-License-Identifier: MIT
if open_mpi.found()
  executable('rank', 'rank.c', dependencies: [tessera_dep, open_mpi])
endif
