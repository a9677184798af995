# SPDX-License-Identifier: MIT
"""What tessera-vm itself says, as opposed to the command that it runs."""

import sys

EXIT_TIMEOUT = 124
EXIT_FAILURE = 125


class VmError(Exception):
    """A failure whose text says what went wrong and what to do."""

    def __init__(self, message: str, status: int = EXIT_FAILURE) -> None:
        super().__init__(message)
        self.status = status


def say(message: str) -> None:
    print(f"tessera-vm: {message}", file=sys.stderr, flush=True)
