"""Runs the diffmap command, with Python's parameters as its options."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._notices import DiffmapError, Notice

# A parameter has its option's name, with underscores. The exceptions follow scikit-learn.
_OPTIONS = {"n_components": "components", "n_neighbors": "neighbors", "n_jobs": "threads"}

_PACKAGED_COMMAND = Path(__file__).with_name("bin") / ("diffmap.exe" if sys.platform == "win32" else "diffmap")

# The command reads each value of these parameters as a line of CSV.
_CSV_VALUES = {"axes", "categories", "columns", "drop", "labels", "location", "na", "paths", "per_except", "predict"}


def options(parameters: Mapping[str, Any]) -> list[str]:
    """Spells parameters as options. A list repeats its option, and so does a dict, as KEY=VALUE."""
    spelt = []
    for parameter, value in parameters.items():
        option = "--" + _OPTIONS.get(parameter, parameter.replace("_", "-"))
        if isinstance(value, bool | np.bool_):
            spelt += [option] if value else []
        elif isinstance(value, Mapping):
            spelt += [f"{option}={','.join(map(str, listed(key)))}={item}" for key, item in value.items()]
        elif parameter in _CSV_VALUES:
            spelt += [f"{option}={quote(str(item))}" for item in listed(value)]
        else:
            spelt += [f"{option}={item}" for item in listed(value)]
    return spelt


def listed(value: Any) -> list[Any]:
    """Returns none, one or several values as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def quote(cell: str) -> str:
    """Writes text as a cell of CSV."""
    return '"' + cell.replace('"', '""') + '"'


def run(folder: Path, *arguments: str) -> list[Notice]:
    """Runs the command in a folder, and returns its notes and warnings. A refusal is raised."""
    with subprocess.Popen(
        [binary(), *arguments, "--quiet"],
        cwd=folder,
        env=os.environ | {"DIFFMAP_CALLER": "python"},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            _, messages = process.communicate()
        except BaseException:
            # A notebook's interrupt reaches only Python. The command must end before its folder goes.
            process.terminate()
            process.wait()
            raise

    notices = [Notice.from_json(line) for line in messages.split("\n") if line.startswith("{")]
    if process.returncode == 0:
        return notices
    if notices and notices[-1].level == "refusal":
        raise DiffmapError(notices[-1])
    raise RuntimeError(f"the diffmap command ended with status {process.returncode}\n{messages}".strip())


def binary() -> str:
    """Returns the path of the command that DIFFMAP_BINARY names, or else of the one in the wheel."""
    wanted = os.environ.get("DIFFMAP_BINARY")
    # The packaged command goes by its whole path, since Windows would look for a bare name in the current folder.
    found = shutil.which(wanted or str(_PACKAGED_COMMAND))
    if found is None:
        raise FileNotFoundError(f"cannot run {wanted or 'diffmap'}: install a wheel, or set DIFFMAP_BINARY to its path")
    return os.path.abspath(found)
