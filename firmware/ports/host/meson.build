# SPDX-License-Identifier: MIT
firmware_sources += files('card.c', 'embedded.c', 'pool.c', 'quota.c')
