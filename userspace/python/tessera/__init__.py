# SPDX-License-Identifier: MIT
"""JAX on Tessera.

Programs need not import this: with ``JAX_PLATFORMS=tessera,cpu`` they run on the device as they
are. It adds what JAX lacks: feeds, and a way to hand a function to a C program.
"""

from tessera._export import export
from tessera._feeds import infeed, infeed_ready, outfeed
from tessera._launch import Launch, launch

__all__ = ["Launch", "export", "infeed", "infeed_ready", "launch", "outfeed"]
