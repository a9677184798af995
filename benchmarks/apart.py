# SPDX-License-Identifier: MIT
"""Calling a function in a new Python process, so that it inherits no memory and no threads."""

import importlib
import json
import subprocess
import sys
from typing import Any, TypeAlias

Json: TypeAlias = Any


def call(module: str, function: str, *words: str) -> Json:
    """What it returns must be JSON. What it prints goes to standard error."""
    command = [sys.executable, "-B", __file__, module, function, *words]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    answer, sys.stdout = sys.stdout, sys.stderr
    json.dump(getattr(importlib.import_module(sys.argv[1]), sys.argv[2])(*sys.argv[3:]), answer)
