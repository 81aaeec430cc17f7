"""Python 3.11 holds a lock while a `cached_property` is computed, one for all instances of the class.

A child that is forked while another thread computes would wait for that lock for ever. Python 3.12 dropped it.
"""

import os
import sys
import threading
from functools import cached_property


def _renew_locks() -> None:
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("exactbnp.")]
    for owner in {value for module in ours for value in vars(module).values() if isinstance(value, type)}:
        for member in vars(owner).values():
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


def free_locks_after_fork() -> None:
    if sys.version_info < (3, 12) and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_renew_locks)
