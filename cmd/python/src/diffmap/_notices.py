"""What the command has to say, as Python's log records, warnings and exceptions."""

import json
import logging
import os
import warnings
from dataclasses import dataclass
from typing import Literal, Self

import sklearn

# A warning points at the first line outside these, which is the user's own.
_LIBRARY_FOLDERS = (os.path.dirname(__file__) + os.sep, os.path.dirname(sklearn.__file__) + os.sep)


@dataclass(frozen=True)
class Notice:
    """A note, warning or refusal. Programs tell notices apart by their code; the text may change."""

    code: str
    level: Literal["note", "warning", "refusal"]
    text: str
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, line: str) -> Self:
        found = json.loads(line)
        rows = tuple(found.get("rows", ()))
        columns = tuple(found.get("columns", ()))
        return cls(found["code"], found["level"], found["text"], rows, columns)

    def __str__(self) -> str:
        return self.text


class DiffmapError(ValueError):
    """The data or the parameters were refused."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


class MissingResultError(DiffmapError, AttributeError):
    """A fit could not give one of its attributes. Tools that list attributes, as notebooks do, pass over it."""


class DiffmapWarning(UserWarning):
    """There is a result, but something about it looks wrong."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


def announce(notice: Notice) -> None:
    """Issues a warning, or logs a note."""
    if notice.level == "warning":
        warnings.warn(DiffmapWarning(notice), skip_file_prefixes=_LIBRARY_FOLDERS)
    else:
        logging.getLogger("diffmap").info("%s", notice)
