"""Tells the command which columns of a DataFrame are scales, and the user which roles may surprise."""

import fnmatch
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ._command import listed, options
from ._notices import Notice
from ._scales import is_scale, levels


def scale_options(frame: pd.DataFrame, parameters: Mapping[str, Any]) -> list[str]:
    """Declares the scales of ordered categoricals, and keeps other text that has the same words a label."""
    columns = {str(name): column for name, column in frame.items()}
    present = _without(columns, parameters["drop"])
    chosen = listed(parameters["columns"])
    # The command refuses a scale that no column has. Only it can tell which columns a range holds.
    if chosen and all(len(_without(columns, pattern)) < len(columns) for pattern in chosen):
        absent = _without(present, chosen + listed(parameters["labels"]))
        present = [name for name in present if name not in absent]
    scales = levels(columns[name] for name in present if is_scale(columns[name]))
    if not scales or parameters["levels"] is not None:
        return options({"levels": scales})
    texts = [name for name in _without(columns, parameters["categories"]) if columns[name].dtype == "string"]
    return options({"levels": scales, "labels": texts})


def doubts(frame: pd.DataFrame, features: Sequence[str], parameters: Mapping[str, Any]) -> list[Notice]:
    """Warns of numbers that are no features, and of scales that may be none, unless the user chose the roles."""
    if any(parameters[choice] is not None for choice in ("columns", "labels", "drop")):
        return []
    return _unused_numbers(frame, features, parameters) + _lone_scales(
        frame, _without(features, parameters["categories"])
    )


def _unused_numbers(frame: pd.DataFrame, features: Sequence[str], parameters: Mapping[str, Any]) -> list[Notice]:
    """Names the columns that the command took for keys, since in scikit-learn all numbers are features."""
    per = parameters["per"]
    helpers = [*(per.values() if isinstance(per, Mapping) else [per])]
    helpers += [parameters[name] for name in ("directed", "within", "sample_weight")]
    used = {*features, *(name for name in helpers if isinstance(name, str))}
    unused = tuple(str(name) for name, column in frame.items() if name not in used and column.dtype.kind in "iuf")
    text = (
        f"These columns of numbers are no features of the map: {', '.join(unused)}. "
        "Name them in labels to confirm that, or give columns=list(X.select_dtypes('number')) to use all."
    )
    return [Notice("unused_numbers", "warning", text, columns=unused)] if unused else []


def _lone_scales(frame: pd.DataFrame, features: Sequence[str]) -> list[Notice]:
    """Names the features whose scale no other shares.

    The items of a questionnaire share theirs. A region, which read_stata orders too, has one of its own.
    """
    answers = {name: {*frame[name].cat.categories} for name in features if name in frame and is_scale(frame[name])}
    sharing = {name: sum(own <= other or other <= own for other in answers.values()) for name, own in answers.items()}
    lone = tuple(name for name in answers if sharing[name] == 1)
    text = (
        f"These ordered categoricals are features, numbered in their order: {', '.join(lone)}. "
        "Name them in labels to leave them out, or in categories if their order means nothing."
    )
    return [Notice("lone_scales", "warning", text, columns=lone)] if lone else []


def _without(names: Iterable[str], patterns: object) -> list[str]:
    """Returns the names that none of some names or globs matches."""
    given = listed(patterns)
    return [name for name in names if name not in given and not any(fnmatch.fnmatch(name, glob) for glob in given)]
