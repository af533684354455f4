"""The one training loop, and the pre-training objectives.

This module imports no torch; `loop` and the objectives do.
"""

from medgraft.training.runs import is_main_process, one_run, resumable
from medgraft.training.schedule import History, Schedule, check_seed

__all__ = ["History", "Schedule", "check_seed", "is_main_process", "one_run", "resumable"]
