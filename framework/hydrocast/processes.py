"""Helper processes that never outlive the command."""

import os
import threading
import time
from typing import Any


def bound_to_this_process() -> dict[str, Any]:
    """Arguments for a loky executor whose workers stop even if this process is killed outright."""
    return {"initializer": _follow, "initargs": (os.getpid(),)}


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Windows never reparents, and there a venv's launcher stands between the two processes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
