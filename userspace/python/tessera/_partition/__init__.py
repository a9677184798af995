# SPDX-License-Identifier: MIT
"""From a program over sharded arrays to the program of one device, with collectives.

Shardy, in jaxlib, decides how each value is sharded. Its passes that then make values local abort
the process on some programs and miscompile others, so that half is done here.
"""
