# SPDX-License-Identifier: MIT
library_sources += files('quote.c', 'sink.c', 'trace.c')
