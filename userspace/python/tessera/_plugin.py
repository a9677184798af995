# SPDX-License-Identifier: MIT
"""Registration with JAX, which calls initialize() through the package's entry point."""

import atexit
import contextlib
import functools
import warnings

import jax

from tessera import _hooks, _launch, _library

TESTED_VERSIONS = ("0.10.2",)

# Below the CPU's, so that installing the package changes no program's device.
_PRIORITY = -100


def _stop() -> None:
    """Let prints and callbacks finish, as JAX does, and then stop what is still running."""
    _launch.cancel_all()
    # JAX's own handler, which runs after this one, reports a failure.
    with contextlib.suppress(Exception, KeyboardInterrupt):
        jax.effects_barrier()
    _library.c().tessera_pjrt_stop()


@functools.cache
def initialize() -> None:
    from jax._src import xla_bridge

    xla_bridge.register_plugin("tessera", priority=_PRIORITY, library_path=str(_library.PATH))
    atexit.register(_stop)

    lost = _hooks.install()
    if jax.__version__ not in TESTED_VERSIONS or lost:
        tested = " and ".join(TESTED_VERSIONS)
        message = f"Tessera is tested with JAX {tested}, and this is {jax.__version__}."
        if lost:
            message += f" These will not work: {', '.join(lost)}. Install jax=={tested}."
        warnings.warn(message, stacklevel=2)
