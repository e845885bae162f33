"""Turns ordered categoricals, as which Stata's and SPSS's value labels arrive, into scales of answers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ._command import quote


def is_scale(column: pd.Series) -> bool:
    """Reports whether a column is an ordered categorical."""
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def in_coded_order(column: pd.Series, attrs: Mapping[Hashable, Any]) -> pd.Series:
    """Orders a column of read_spss, which sorts value labels by the alphabet, by their codes.

    Any other column stays as it is, and so does one that SPSS calls nominal or the user has ordered.
    """
    label_of = attrs.get("variable_value_labels", {}).get(column.name)
    is_nominal = attrs.get("variable_measure", {}).get(column.name) == "nominal"
    if not label_of or is_nominal or not isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.ordered:
        return column
    code_of = {label: code for code, label in label_of.items()}
    codes = {answer: code_of.get(answer, answer) for answer in [*code_of, *column.cat.categories]}
    if any(isinstance(code, str) for code in codes.values()):
        return column
    return column.cat.set_categories(sorted(codes, key=codes.__getitem__), ordered=True)


def without_missing(column: pd.Series, na: Sequence[object]) -> pd.Series:
    """Takes the values in na off a scale, and makes their cells missing."""
    missing = {"", *map(_word, na)}
    return column.cat.remove_categories([answer for answer in column.cat.categories if _word(answer) in missing])


def as_text(column: pd.Series) -> pd.Series:
    """Returns a scale with words for all its answers. Those that differ only in case become one, as in the command."""
    first: dict[str, str] = {}
    words = {answer: first.setdefault(_word(answer).lower(), _word(answer)) for answer in column.cat.categories}
    return column.astype(object).map(words).astype(pd.CategoricalDtype(list(first.values()), ordered=True))


def levels(columns: Iterable[pd.Series]) -> list[str]:
    """Spells the scales of some columns as values of levels.

    A column takes the first scale that holds all its answers. The longest come first, so that a
    question keeps the spacing of its fellows if one of the answers was never given to it.
    """
    scales = dict.fromkeys(tuple(column.cat.categories) for column in columns)
    return ["<".join(map(quote, scale)) for scale in sorted(scales, key=len, reverse=True) if len(scale) > 1]


def _word(answer: object) -> str:
    """Writes an answer as text. A code without a label is the same word whether it is stored as 3 or as 3.0."""
    return str(int(answer) if isinstance(answer, float) and answer.is_integer() else answer).strip()
