# SPDX-License-Identifier: MIT
"""Ordinary JAX programs, a module for each field. Importing one lists its workloads."""

from workloads import algebra, learning, physics, products, records, sampling, signals, unseen
from workloads.case import WORKLOADS, Case, Data, Workload

# Twelve that stand for everyday machine learning.
CORE = [
    *("empty_launch", "product", "product_bf16", "product_int8", "normalize_rows"),
    *("dense_train", "convolution_train", "gru_train", "graph_network"),
    *("transformer_train", "transformer_prompt", "transformer_decode"),
]
FIELDS = sorted({workload.field for workload in WORKLOADS.values()})
GROUPS = {field: [w.name for w in WORKLOADS.values() if w.field == field] for field in FIELDS}
GROUPS |= {"core": CORE, "all": list(WORKLOADS)}

__all__ = ["GROUPS", "WORKLOADS", "Case", "Data", "Workload", "unseen"]
__all__ += [
    "algebra",
    "learning",
    "physics",
    "products",
    "records",
    "sampling",
    "signals",
    "unseen",
]
