"""Writes rows in the formats that the command reads without parsing any text, and lines its results up with them."""

import numbers
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._command import listed, options
from ._scales import as_text, in_coded_order, is_scale, without_missing

# An array, a sparse matrix, a DataFrame, or anything that scikit-learn turns into one.
type Rows = Any

# The command knows a format by its content, and starts a message about a file with the file's name.
_FILE = "X"


def as_matrix(X: Rows, least_rows: int = 1) -> Rows:
    """Returns an array or a CSR matrix of numbers. Missing cells are left for the command to judge."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    return check_array(X, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=least_rows)


def write_matrix(folder: Path, X: Rows, names: Sequence[str] | None) -> list[str]:
    """Writes what as_matrix returned, and returns the arguments that read it."""
    with (folder / _FILE).open("wb") as file:
        if scipy.sparse.issparse(X):
            scipy.sparse.save_npz(file, X, compressed=False)
        else:
            np.save(file, X)
    if names is None:
        return [_FILE]
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    return [_FILE, "--names=names.txt"]


def as_frame(X: pd.DataFrame, na: object) -> pd.DataFrame:
    """Returns X with text for its names, and each column as plain numbers, as text, or as a scale of words.

    The values in na become missing in categoricals, so that they take no place on a scale.
    """
    plain = X.copy(deep=False)
    plain.attrs = {}  # pandas would copy them for every column.
    plain.index = pd.RangeIndex(len(X))
    columns = {
        str(name): _plain(in_coded_order(column, X.attrs), listed(na.get(name) if isinstance(na, Mapping) else na))
        for name, column in plain.items()
    }
    if len(columns) < X.shape[1]:
        raise ValueError("the columns of a DataFrame must have distinct names")
    return pd.DataFrame(columns, index=plain.index, copy=False).set_axis(X.index)


def write_frame(folder: Path, frame: pd.DataFrame) -> list[str]:
    """Writes what as_frame returned, and returns the arguments that read it. Its index becomes labels."""
    columns = {str(name): column.array for name, column in frame.items()}
    labels = {}
    if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
        for level, level_name in enumerate(frame.index.names):
            name = "index" if level_name is None else str(level_name)
            while name in columns or name in labels:
                name += "_"
            labels[name] = pd.Series(frame.index.get_level_values(level)).astype("string").array
    stored = pd.DataFrame({**labels, **columns}, copy=False)
    stored = stored.astype({name: "string" for name, column in frame.items() if is_scale(column)})
    # Compression and dictionaries would take longer than they save, on a file that is read once.
    stored.to_parquet(folder / _FILE, index=False, compression=None, use_dictionary=False, write_statistics=False)
    return [_FILE]


def _plain(column: pd.Series, na: Sequence[object]) -> pd.Series:
    """Returns a column as numbers, as a scale of words, or as text, which is a label even if it is all digits."""
    if is_scale(column):
        column = without_missing(column, na)
        if not _are_numbers(column.cat.categories):
            return as_text(column)
        column = column.astype(object)
    column = column.infer_objects()
    if column.dtype.kind in "iuf" and not isinstance(column.dtype, pd.SparseDtype):
        return column
    is_numeric = column.dtype.kind == "b" or pd.api.types.is_numeric_dtype(column)
    if is_numeric or (column.dtype == object and _are_numbers(column)):  # Decimals, or floats with pd.NA
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    return column.astype("string")


def _are_numbers(values: pd.Series | pd.Index) -> bool:
    present = values.dropna()
    return len(present) > 0 and all(isinstance(value, numbers.Number | np.bool_) for value in present)


def check_order(weights: object, X: object) -> None:
    """Refuses weights that are labelled with the rows of X in another order, since they are taken by position."""
    if not isinstance(weights, pd.Series) or not isinstance(X, pd.DataFrame):
        return
    if not weights.index.equals(X.index) and set(weights.index) == set(X.index):
        raise ValueError("sample_weight has the rows of X in another order; pass sample_weight.loc[X.index]")


def write_weights(folder: Path, weights: ArrayLike | str | None, rows: int) -> list[str]:
    """Writes the weights of the rows, unless they are a column's name, and returns the option that reads them."""
    if isinstance(weights, str | None):
        return options({"row_weights": weights})
    values = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if values.shape != (rows,):
        raise ValueError(
            f"sample_weight must have one number for each of the {rows} rows, not the shape {values.shape}"
        )
    np.save(folder / "weights.npy", values)
    return ["--row-weights=weights.npy"]


def spread(values: NDArray[np.float64], kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Lines the values of the kept rows up with all rows. The others get NaN."""
    lined_up = np.full((len(kept), *values.shape[1:]), np.nan)
    lined_up[kept] = values
    return lined_up


def spread_frame(table: pd.DataFrame, kept: NDArray[np.bool_]) -> pd.DataFrame:
    """Does for a table what spread does for an array."""
    return table.set_axis(np.flatnonzero(kept)).reindex(range(len(kept)))
