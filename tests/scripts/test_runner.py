# SPDX-License-Identifier: MIT
"""The runner counts as a failure everything that is not a plain pass."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts/runner"))

import results


@pytest.mark.parametrize(
    ("output", "status", "passed", "failure"),
    [
        ("1..2\nok 1 - a\nok 2 - b\n# ok - group\n1..1\nok 1 - c\n", 0, 3, None),
        ("TAP version 13\n1..2\nok 1 a\nnot ok 2 b\n", 1, 1, "b"),
        ("1..1\nok 1 a # SKIP no card\n", 0, 0, "SKIP"),
        ("1..0 # SKIP no card\n", 0, 0, "no test ran"),
        ("1..2\nok 1 - a\n", 0, 1, "ran 1 of 2"),
        ("1..1\nok 1 - a\nLeakSanitizer: detected memory leaks\n", 23, 1, "exit status 23"),
        ("1..1\nok 1 - a\n", 124, 1, "timed out"),
        ("", 0, 0, "no test ran"),
    ],
)
def test_tap_is_judged_strictly(output, status, passed, failure):
    result = results.from_tap(output, status)
    assert result.passed == passed
    assert [failure in text for text in result.failures] == ([True] if failure else [])


def test_skipped_python_test_is_a_failure(tmp_path):
    report = tmp_path / "report.xml"
    report.write_text('<s><testcase name="a"/><testcase name="b"><skipped/></testcase></s>')
    assert results.from_junit(report, 0) == results.Result(1, ["b (skipped)"])


def test_pytest_that_wrote_no_report_is_a_failure(tmp_path):
    assert results.from_junit(tmp_path / "missing.xml", 0).failures
