# SPDX-License-Identifier: MIT
firmware_sources += files('program.c', 'verify.c', 'verify_instr.c', 'verify_kernel.c', 'verify_view.c')
