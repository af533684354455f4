"""Spreading work over this machine's cores."""

from medgraft.jobs.parallel import available_cores, ordered_map

__all__ = ["available_cores", "ordered_map"]
