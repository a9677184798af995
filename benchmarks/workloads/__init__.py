# SPDX-License-Identifier: MIT
"""Ordinary JAX programs, a module for each field. Importing one lists its workloads."""

from workloads import algebra, learning, physics, products, records, sampling, signals
from workloads.case import WORKLOADS, Case, Data, Workload

__all__ = ["WORKLOADS", "Case", "Data", "Workload"]
__all__ += ["algebra", "learning", "physics", "products", "records", "sampling", "signals"]
