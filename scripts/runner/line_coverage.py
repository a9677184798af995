# SPDX-License-Identifier: MIT
"""Merge the driver's gcov data from several boots."""

import json
from collections import defaultdict
from pathlib import Path

from programs import CannotRun, prepare

Lines = dict[int, bool]  # whether each line with code on it ran


def read(folder: Path) -> dict[str, Lines]:
    """Return the lines of each file of driver/. A boot's data is in a folder of its own."""
    files: dict[str, Lines] = defaultdict(dict)
    for notes in sorted(folder.glob("*/*.gcno")):
        output = prepare("gcov", "--json-format", "--stdout", notes)
        report = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        for source in report["files"]:
            path = Path(source["file"])
            if path.parent.name == "driver":
                lines = files[f"driver/{path.name}"]
                for line in source["lines"]:
                    number = line["line_number"]
                    lines[number] = lines.get(number, False) or line["count"] > 0
    if not files:
        raise CannotRun(f"there is no coverage data in {folder}", "")
    return {name: lines for name, lines in files.items() if lines}


def share(files: dict[str, Lines]) -> float:
    ran = [hit for lines in files.values() for hit in lines.values()]
    return sum(ran) / len(ran)


def table(files: dict[str, Lines]) -> str:
    rows = []
    for name, lines in sorted(files.items()):
        missed = " ".join(str(number) for number, hit in sorted(lines.items()) if not hit)
        rows.append(
            f"{share({name: lines}):6.1%}  {name}" + (f"  not run: {missed}" * bool(missed))
        )
    return "\n".join(rows) + "\n"
