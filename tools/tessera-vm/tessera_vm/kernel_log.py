# SPDX-License-Identifier: MIT
"""Watch the guest's console for signs of a kernel bug."""

import re
from collections import deque

REPORT = re.compile(
    r"WARNING:|BUG:|kernel BUG at|Oops|general protection fault|Kernel panic|UBSAN:"
    r"|-+\[ cut here \]|watchdog: BUG:|INFO: task .* blocked|INFO: trying to register"
    r"|rcu: INFO: .* stall|irq \d+: nobody cared"
)
TIMESTAMP = re.compile(r"^\[ *\d+\.\d+\] ")
LAST_LINE = "tessera-vm: done"
LINES_BEFORE = 20
LINES_OF_REPORT = 300

# Documentation/admin-guide/tainted-kernels.rst. These catch a report that the console missed.
TAINTS = {5: "a bad page", 7: "an oops", 9: "a warning", 14: "a soft lockup"}


class KernelLog:
    def __init__(self) -> None:
        self.recent: deque[str] = deque(maxlen=LINES_BEFORE)
        self.report: list[str] = []  # from shortly before the first sign of a bug
        self.finished = False

    def add(self, line: str) -> None:
        text = TIMESTAMP.sub("", line)
        if text == LAST_LINE:
            self.finished = True
            return
        self.recent.append(line)
        if not self.report and REPORT.match(text):
            self.report = list(self.recent)
        elif 0 < len(self.report) < LINES_OF_REPORT:
            self.report.append(line)

    def add_taint(self, mask: int) -> None:
        causes = [cause for bit, cause in TAINTS.items() if mask >> bit & 1]
        if causes and not self.report:
            self.report = [*self.recent, f"The kernel is tainted by {' and '.join(causes)}."]
