# SPDX-License-Identifier: MIT
"""Run a command in a virtual machine that has Tessera cards and their driver."""
