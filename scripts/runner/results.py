# SPDX-License-Identifier: MIT
"""Turn what a test program printed into passes and failures. A skip is a failure."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

PLAN = re.compile(r"^1\.\.(\d+)", re.MULTILINE)
CASE = re.compile(r"^(ok|not ok) \d+(.*)$", re.MULTILINE)
DIRECTIVE = re.compile(r"# *(SKIP|TODO|XFAIL)\b", re.IGNORECASE)
EXIT_TIMEOUT = 124


@dataclass
class Result:
    passed: int = 0
    failures: list[str] = field(default_factory=list)

    def with_status(self, status: int) -> "Result":
        """Add the failures that no case accounts for."""
        if status == EXIT_TIMEOUT:
            self.failures.append("timed out")
        elif status != 0 and not self.failures:
            self.failures.append(f"exit status {status}")
        elif not self.passed and not self.failures:
            self.failures.append("no test ran")
        return self


def from_status(status: int) -> Result:
    return Result(passed=int(status == 0)).with_status(status)


def from_tap(output: str, status: int) -> Result:
    """Read TAP or KTAP. A program may print several plans, one after the other."""
    result = Result()
    cases = CASE.findall(output)
    for verdict, rest in cases:
        if verdict == "ok" and not DIRECTIVE.search(rest):
            result.passed += 1
        else:
            result.failures.append(rest.strip(" -\r") or "a case with no name")
    planned = sum(int(count) for count in PLAN.findall(output))
    if len(cases) != planned:
        result.failures.append(f"ran {len(cases)} of {planned} cases (exit status {status})")
    return result.with_status(status)


def from_junit(report: Path, status: int) -> Result:
    result = Result()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        if bad := [part.tag for part in case if part.tag in ("failure", "error", "skipped")]:
            result.failures.append(f"{case.get('name')} ({bad[0]})")
        else:
            result.passed += 1
    return result.with_status(status)
