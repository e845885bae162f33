"""The scikit-learn transformer. Each method writes its inputs, runs one command, and reads the output."""

import dataclasses
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

import joblib
import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from ._command import listed, options, run
from ._notices import DiffmapError, MissingResultError, Notice, announce
from ._roles import doubts, scale_options
from ._rows import (
    Rows,
    as_frame,
    as_matrix,
    check_order,
    spread,
    spread_frame,
    write_frame,
    write_matrix,
    write_weights,
)

# A name, a glob or a range of names. The columns of an array are x0, x1, …, or 0, 1, ….
type Column = str | int
type Columns = Column | Sequence[Column]
# A row's position, its label, or "COLUMN=LABEL".
type Row = int | str
type Floats = NDArray[np.float64]

# The parameters that name columns. In a dict it is the keys that do, and for per the values too.
_COLUMN_PARAMETERS = (
    "columns", "drop", "labels", "categories", "per", "per_except", "apply", "weights", "directed", "orient",
    "periodic", "within",
)  # fmt: skip

# The mark of an unknown class, in scikit-learn and in the command.
_UNKNOWN = -1

# About 0.3% of ordinary new rows are marked as far, and seldom more than this share.
_FAR_BY_CHANCE = 0.01

# The codes of the notices that name rows which reading left out.
_ROWS_LEFT_OUT = ("skipped_rows", "dropped_rows", "totals")


@dataclasses.dataclass(repr=False, eq=False)
class DiffusionMap(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The diffusion map of an array, a sparse matrix or a DataFrame.

    The parameters are the options of the command, which `diffmap help embed` and docs/python.md
    describe. None leaves the command's default.

    Parameters
    ----------
    n_components : the number of coordinates, by default 10. The trivial one is not among them.
    n_neighbors : a count, a share of the rows such as 0.012, or "all". By default it is automatic.
    landmarks : how many rows a map with such a share is estimated from, or "all" for the exact map.
    radius, epsilon, kernel, directed : the graph and its weights, exp(−d²/epsilon).
    alpha : the power by which the density is divided out; 0.5 gives the rates of a stochastic system.
    graph, distances : X is a square matrix of affinities, or of distances.
    time, accuracy, orient, convention : the coordinates, λ^time·ψ.
    columns, drop, labels : the only features, columns to ignore, and columns to carry along.
    missing, na : "mean", "zero", "drop-rows" or "drop-columns" for missing cells, and values that stand for one.
    max_missing : the share of its features that a row may lack, such as 0.2. Other rows get NaN.
    categories, levels : columns of unordered answers, and scales such as "never<often<always".
    periodic : the period of each column of angles or hours, such as {"hour": 24}.
    per, per_except, apply, within, clip, scale, weights, pca, whiten, metric : the preparation, in that order.
    n_jobs, max_memory : the threads, by default all cores, and a limit such as "8G".

    Attributes
    ----------
    embedding_ : the coordinates of the fitted rows.
    eigenvalues_ : those of dc1, dc2, ….
    rates_ : the generator's eigenvalues, or None if the parameters define no generator.
    summary_ : the settings as used, the residuals and the diagnostics.
    notices_ : the notes and warnings of the fit.
    model_ : the bytes of a .dmap file, which holds all fitted rows.
    """

    n_components: int | None = None
    _: dataclasses.KW_ONLY
    n_neighbors: int | float | str | None = None
    landmarks: int | Literal["all"] | None = None
    radius: float | None = None
    epsilon: float | Literal["local", "nearest", "scan"] | None = None
    kernel: Literal["gaussian", "binary", "inverse", "similarity"] | None = None
    alpha: float | None = None
    directed: Column | None = None
    graph: bool = False
    distances: bool = False
    time: float | None = None
    accuracy: float | None = None
    orient: Column | None = None
    convention: Literal["walk", "symmetric"] | None = None
    columns: Columns | None = None
    drop: Columns | None = None
    labels: Columns | None = None
    missing: Literal["mean", "zero", "drop-rows", "drop-columns"] | None = None
    max_missing: float | str | None = None
    na: str | float | Sequence[str | float] | Mapping[Any, Any] | None = None
    categories: Columns | None = None
    levels: str | Sequence[str] | None = None
    periodic: Mapping[Any, float] | str | None = None
    per: Column | Mapping[Any, Column] | None = None
    per_except: Columns | None = None
    apply: str | Sequence[str] | Mapping[Any, str] | None = None
    within: Column | None = None
    clip: float | None = None
    scale: Literal["none", "standard", "minmax"] | None = None
    weights: Mapping[Any, float] | None = None
    pca: int | None = None
    whiten: bool = False
    metric: Literal["euclidean", "cosine", "pearson", "spearman"] | None = None
    n_jobs: int | None = None
    max_memory: int | str | None = None

    def fit(self, X: Rows, y: object = None, sample_weight: ArrayLike | str | None = None) -> Self:
        """Computes the map of X. y is ignored.

        sample_weight says how much each row stands for. It is a number for each row, or a column's name.
        """
        self.__dict__.pop("model_", None)  # A failed fit must not leave the old map with the new names.
        is_square = self.graph or self.distances
        self._from_frame = isinstance(X, pd.DataFrame) and not is_square
        check_order(sample_weight, X)
        validate_data(self, X, skip_check_array=True)
        X = as_frame(X, self.na) if self._from_frame else as_matrix(X, least_rows=2)
        self.n_features_in_ = X.shape[1]
        unnamed = [f"x{position}" for position in range(self.n_features_in_)]
        self._names = [str(name) for name in (X if self._from_frame else getattr(self, "feature_names_in_", unnamed))]
        parameters = self._fit_parameters()

        with _temporary_folder() as folder:
            if self.graph:  # The command reads a graph only in sparse form.
                X = scipy.sparse.csr_array(X)
            arguments = write_matrix(folder, X, None) if is_square else self._write(folder, X)
            arguments += options(parameters) + write_weights(folder, sample_weight, X.shape[0])
            arguments += scale_options(X, parameters) if self._from_frame else []
            outputs = ["--output=map.npy", "--model=map.dmap", "--summary=summary.json"]
            notices = run(folder, "embed", *arguments, *outputs, *self._running_options())
            self._kept = self._kept_rows(X.shape[0], notices)
            self.embedding_ = spread(np.load(folder / "map.npy"), self._kept)
            self.summary_: dict[str, Any] = json.loads((folder / "summary.json").read_bytes())
            self.eigenvalues_: Floats = np.array(self.summary_["eigenvalues"])
            self.model_ = (folder / "map.dmap").read_bytes()

        if self._from_frame:
            notices += doubts(X, self.summary_["column_names"], parameters | {"sample_weight": sample_weight})
        self.notices_ = notices
        for notice in self.notices_:
            announce(notice)
        return self

    @property
    def rates_(self) -> Floats | None:
        """The generator's eigenvalues, or None without alpha. Those of a broken map are an error."""
        check_is_fitted(self)
        for notice in self.notices_:
            if notice.code == "no_rates":
                raise MissingResultError(dataclasses.replace(notice, level="refusal"))
        return None if self.summary_.get("rates") is None else np.array(self.summary_["rates"])

    def fit_transform(self, X: Rows, y: object = None, sample_weight: ArrayLike | str | None = None) -> Floats:
        """Computes the map of X, and returns its coordinates."""
        return self.fit(X, sample_weight=sample_weight).embedding_.copy()

    def transform(self, X: Rows) -> Floats:
        """Returns the coordinates of new rows, and warns of those far from all fitted ones.

        The columns of a DataFrame are matched by name.
        """
        placed = self.place(X)
        far = tuple(np.flatnonzero(placed.pop("far")).tolist())
        if len(far) > _FAR_BY_CHANCE * len(placed):
            text = (
                f"Rows far from all fitted ones: {len(far)} of {len(placed)}, first row {far[0]}. "
                "Their coordinates are a guess; place(X) marks each."
            )
            announce(Notice("far_rows", "warning", text, rows=far))
        return np.array(placed, dtype=float, order="C")

    def place(self, X: Rows, predict: Columns | None = None) -> pd.DataFrame:
        """Returns the coordinates of new rows, whether each is `far` from the fitted ones, and an
        estimate COL_predicted for each label of the fit that `predict` names."""
        with self._model_folder() as folder:
            if self._from_frame and isinstance(X, pd.DataFrame):
                rows = as_frame(X, self.na)
            else:
                rows = as_matrix(X)
                validate_data(self, X, reset=False, skip_check_array=True)
            arguments = self._write(folder, rows) + options({"predict": self._by_name(predict)})
            if scipy.sparse.issparse(rows):  # Without this, a matrix that happens to be symmetric could be a graph.
                arguments.append("--columns=*")
            notices = self._run(folder, "transform", *arguments, "--output=placed.parquet")
            table = pd.read_parquet(folder / "placed.parquet")
        estimates = [name for name in table if predict is not None and str(name).endswith("_predicted")]
        table = table[[*self.get_feature_names_out(), "far", *estimates]]
        table = spread_frame(table, self._kept_rows(rows.shape[0], notices))
        table["far"] = table["far"] == 1
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def inverse_transform(self, X: ArrayLike | pd.DataFrame) -> Floats | pd.DataFrame:
        """Returns the typical features at places in the map, in the units of the fitted rows.

        The first few coordinates will do. The result is a DataFrame if the fitted rows were one.
        """
        with self._model_folder() as folder:
            is_named = isinstance(X, pd.DataFrame) and set(X) <= set(self.get_feature_names_out())
            names = list(map(str, X)) if isinstance(X, pd.DataFrame) and is_named else None
            places = write_matrix(folder, as_matrix(X), names)
            if not self._from_frame:
                self._run(folder, "inverse", *places, "--output=typical.npy")
                typical: Floats = np.load(folder / "typical.npy")
                return typical
            self._run(folder, "inverse", *places, "--output=typical.parquet")
            table = pd.read_parquet(folder / "typical.parquet")
        table = table[[name for name in self._names if name in table]]
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def cluster(self, clusters: int | Literal["auto"] = "auto") -> NDArray[np.int64]:
        """Returns each fitted row's cluster, from 1 for the largest, or 0 if it belongs to none."""
        with self._model_folder() as folder:
            self._run(folder, "cluster", f"--clusters={clusters}", "--output=clusters.npy")
            return np.nan_to_num(spread(np.load(folder / "clusters.npy")[:, 0], self._kept)).astype(np.int64)

    def classify(self, classes: ArrayLike, steps: int | None = None) -> pd.DataFrame:
        """Spreads a few known classes to all fitted rows, and returns `class` and `confidence`.

        `classes` has an item for each row, which is None, NaN, "" or -1 where the class is unknown.
        """
        check_is_fitted(self)
        if np.shape(classes) != (len(self.embedding_),):
            raise ValueError(f"classes must have an item for each of the {len(self.embedding_)} fitted rows")
        known = pd.Series(classes)
        codes, distinct = pd.factorize(known.astype(object).mask(known.isin([_UNKNOWN, ""])))
        with self._model_folder() as folder:
            np.save(folder / "known.npy", codes[self._kept])
            self._run(folder, "classify", "--classes=known.npy", *options({"steps": steps}), "--output=found.parquet")
            table = pd.read_parquet(folder / "found.parquet", columns=["class", "confidence"])
        by_code = {str(code): name for code, name in enumerate(distinct)}
        table["class"] = table["class"].map(by_code)
        return spread_frame(table, self._kept).set_axis(known.index)

    def pseudotime(self, root: Row) -> Floats:
        """Returns each fitted row's diffusion distance from a root, from 0 to 1, or NaN if no walk arrives.

        The root is a row's position, a label of one row, or "COLUMN=LABEL" for the outermost such row.
        """
        with self._model_folder() as folder:
            self._run(folder, "pseudotime", *self._row_options(root=root), "--output=times.npy")
            return spread(np.load(folder / "times.npy")[:, 0], self._kept)

    def branches(
        self, root: Row, branches: int | Literal["auto"] | None = None, *, tips: Sequence[Row] | None = None
    ) -> pd.DataFrame:
        """Returns `pseudotime`, `branch` (0 on the trunk), and `fate1`, …: the chance of ending at each tip.

        Give the number of branches, which is by default "auto", or the rows that are their tips.
        """
        with self._model_folder() as folder:
            ends = options({"branches": "auto" if branches is None and tips is None else branches})
            self._run(folder, "pseudotime", *self._row_options(root=root, tips=tips), *ends, "--output=times.npy")
            values = spread(np.load(folder / "times.npy"), self._kept)
        fates = [f"fate{tip}" for tip in range(1, values.shape[1] - 1)]
        return pd.DataFrame(values, columns=["pseudotime", "branch", *fates]).astype({"branch": "Int64"})

    def explain(self, *, like: Row | None = None, **parameters: Any) -> dict[str, Any]:
        """Says what the components stand for; "findings" has what matters most, as sentences.

        like names a row, and asks for those most like it. The other parameters are unit, group, against,
        by, clusters, resample and top, as in `diffmap explain`.
        """
        with self._model_folder() as folder:
            self._run(folder, "explain", *self._row_options(like=like), *options(parameters), "--output=found.json")
            text = (folder / "found.json").read_bytes()
        positions = np.flatnonzero(self._kept).tolist()

        def locate(entry: dict[str, Any]) -> dict[str, Any]:  # The command counts only the rows of the map.
            return entry | {"row": positions[entry["row"]]} if isinstance(entry.get("row"), int) else entry

        found: dict[str, Any] = json.loads(text, object_hook=locate)
        return found

    def kernel_matrix(self) -> scipy.sparse.csr_array:
        """Returns the symmetric kernel between the fitted rows. A map from landmarks has none."""
        with self._model_folder() as folder:
            self._run(folder, "embed", "--save-kernel=kernel.npz", "--output=map.npy")
            kernel = scipy.sparse.load_npz(folder / "kernel.npz")
        placing = scipy.sparse.eye_array(len(self._kept), format="csr")[:, self._kept]
        return scipy.sparse.csr_array(kernel if self._kept.all() else placing @ kernel @ placing.T)

    def stationary_distribution(self) -> Floats:
        """Returns the share of its time that the random walk spends at each fitted row."""
        with self._model_folder() as folder:
            self._run(folder, "embed", "--save-stationary=stationary.npy", "--output=map.npy")
            return np.nan_to_num(spread(np.load(folder / "stationary.npy").ravel(), self._kept))

    def report(self, path: str | os.PathLike[str], *, title: str = "Diffusion map", **parameters: Any) -> None:
        """Writes an HTML page to explore the map. The parameters, such as color and axes, are the command's."""
        if "shapes" in parameters:
            parameters["shapes"] = os.path.abspath(parameters["shapes"])
        page = options({"report": os.path.abspath(path), "title": title, **parameters})
        with self._model_folder() as folder:
            self._run(folder, "embed", *page, "--output=map.npy")

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Returns dc1, dc2, …. The symmetric convention starts with the trivial dc0."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        first = 0 if self.summary_["convention"] == "symmetric" else 1
        return np.array([f"dc{first + k}" for k in range(self.embedding_.shape[1])], dtype=object)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "embedding_" in state:  # Older pickles do not say which rows were kept, since all were.
            self.__dict__.setdefault("_kept", np.ones(len(self.embedding_), dtype=bool))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.graph or self.distances
        tags.input_tags.allow_nan = self.missing is not None
        return tags

    def _fit_parameters(self) -> dict[str, Any]:
        """Returns the parameters of a fit as the command takes them: columns by name, and shares in per cent."""
        parameters: dict[str, Any] = self.get_params() | {"n_jobs": None, "max_memory": None}
        for name in _COLUMN_PARAMETERS:
            parameters[name] = self._by_name(parameters[name])
        if isinstance(self.per, Mapping):
            parameters["per"] = {group: self._by_name(divisor) for group, divisor in parameters["per"].items()}
        if isinstance(self.na, Mapping):
            scoped = self._by_name(self.na).items()
            parameters["na"] = [
                f"{name}={code}" for key, codes in scoped for name in listed(key) for code in listed(codes)
            ]
        if isinstance(self.n_neighbors, float | np.floating):
            parameters["n_neighbors"] = _percent(self.n_neighbors)
        if not isinstance(self.max_missing, str | None):
            parameters["max_missing"] = _percent(self.max_missing)
        return parameters

    def _running_options(self) -> list[str]:
        threads = self.n_jobs
        if threads is not None and threads < 0:  # As in scikit-learn, −1 is all cores and −2 all but one.
            threads = max(1, joblib.cpu_count() + 1 + threads)
        return options({"n_jobs": threads, "max_memory": self.max_memory})

    def _by_name(self, columns: Any) -> Any:
        """Replaces positions by names, since the command would count them from 1."""
        if isinstance(columns, Mapping):
            return {self._by_name(key): value for key, value in columns.items()}
        if columns is None or isinstance(columns, str):
            return columns
        if not isinstance(columns, int | np.integer):
            return tuple(self._by_name(column) for column in columns)
        if str(columns) in self._names:
            return str(columns)
        if not -len(self._names) <= columns < len(self._names):
            raise ValueError(f"there is no column {columns} among {len(self._names)}")
        return self._names[columns]

    def _row_options(self, **parameters: Row | Sequence[Row] | None) -> list[str]:
        """Spells parameters that name fitted rows."""
        rows = range(len(self._kept))

        def spell(parameter: str, row: Row) -> Row:
            if isinstance(row, str):
                if row.strip().isdigit():  # The command would take it for a position.
                    raise ValueError(f'give a position as {parameter}={int(row)}, and a label as "COLUMN={row}"')
                return row
            if not -len(rows) <= row < len(rows):
                raise ValueError(f"{parameter}={row} is not among the {len(rows)} fitted rows")
            return rows[row]

        return options({name: [spell(name, row) for row in listed(given)] for name, given in parameters.items()})

    def _kept_rows(self, rows: int, notices: list[Notice]) -> NDArray[np.bool_]:
        """Returns which rows the command kept. It refuses to lose any unless the parameters ask for that."""
        reasons = [notice for notice in notices if notice.code in _ROWS_LEFT_OUT]
        lost = tuple(row for notice in reasons for row in notice.rows)
        if lost and self.max_missing is None and self.missing != "drop-rows":
            text = f"only {rows - len(lost)} of the {rows} rows are data; remove the others first. "
            raise DiffmapError(Notice("skipped_rows", "refusal", text + " ".join(map(str, reasons)), rows=lost))
        return ~np.isin(np.arange(rows), lost)

    def _write(self, folder: Path, X: Rows) -> list[str]:
        return write_frame(folder, X) if isinstance(X, pd.DataFrame) else write_matrix(folder, X, self._names)

    @contextmanager
    def _model_folder(self) -> Iterator[Path]:
        check_is_fitted(self)
        with _temporary_folder() as folder:
            (folder / "map.dmap").write_bytes(self.model_)
            yield folder

    def _run(self, folder: Path, command: str, *arguments: str) -> list[Notice]:
        """Runs a command on the model, and announces what the fit has not said already."""
        notices = run(folder, command, "map.dmap", *arguments, *self._running_options())
        for notice in notices:
            if command == "transform" or notice not in self.notices_:
                announce(notice)
        return notices


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="diffmap-") as name:
        yield Path(name)


def _percent(share: float | np.floating) -> str:
    return f"{100 * share:.12g}%"
