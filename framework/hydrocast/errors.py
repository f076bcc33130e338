"""The error that a user can act on, and one-line accounts of any failure."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class HydrocastError(Exception):
    """Bad input or settings. The message names the place and the remedy, in one line."""


def unknown(what: str, name: str, known: Iterable[str]) -> HydrocastError:
    """The error for a name that is not among the known ones."""
    choices = sorted(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    listing = ", ".join(choices[:40]) + (", ..." if len(choices) > 40 else "")
    return HydrocastError(f"Unknown {what} '{name}'.{guess} Choose from: {listing or 'none'}.")


def explain(error: BaseException) -> str:
    """One line for the user. A fault in code, ours or a plugin's, also says where it arose."""
    text = " ".join(str(error).split())
    if isinstance(error, HydrocastError):
        return text
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {text}{place}"
