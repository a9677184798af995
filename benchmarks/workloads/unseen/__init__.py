# SPDX-License-Identifier: MIT
"""Programs from many fields that nothing was tuned on. Move one out of here before tuning on it."""

from workloads.unseen import inference, integers, media, networks, planning, science

__all__ = ["inference", "integers", "media", "networks", "planning", "science"]
