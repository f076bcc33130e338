"""What a dataset or a model has to tell the user."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Note:
    """One line for the user. Wherever notes are taken, plain text counts as `info`.

    Attributes:
        text: The sentence, without a label such as "Warning".
        level: `info` says what was done. `warning` says why a score may mislead, and is shown
            beside the report's verdict.
    """

    text: str
    level: Literal["info", "warning"] = "info"

    @classmethod
    def of(cls, note: str | Note) -> Note:
        """`note` itself, or its text as `info`."""
        return note if isinstance(note, Note) else cls(note)

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.level == "warning" else self.text
