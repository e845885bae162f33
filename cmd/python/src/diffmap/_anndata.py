"""Finds in an AnnData which rows to map, and which cell is the root."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.metrics import pairwise_distances

from ._estimator import DiffusionMap
from ._rows import Rows

if TYPE_CHECKING:
    from anndata import AnnData

# scanpy's metrics that the command has too, with their names there.
_METRICS = {"euclidean": None, "l2": None, "cosine": "cosine", "correlation": "pearson"}
# The settings of a plain search. Tools that choose neighbours otherwise, such as bbknn, add their own.
_PLAIN_SETTINGS = {"n_neighbors", "method", "random_state", "metric", "use_rep", "n_pcs"}
# pp.neighbors takes X itself, rather than its PCA, up to this many genes.
_FEW_GENES = 50


@dataclass(frozen=True)
class Source:
    """The matrix that a map is made from, and the parameters of DiffusionMap."""

    use_rep: str
    n_pcs: int | None
    parameters: dict[str, Any]

    @classmethod
    def choose(
        cls, adata: "AnnData", neighbors_key: str | None, use_rep: str | None, n_pcs: int | None, given: dict[str, Any]
    ) -> Self:
        """Follows the neighbours of adata unless use_rep is given.

        If they come from a plain search, that search is repeated exactly. Any other graph is taken as it is.
        """
        if unknown := given.keys() - DiffusionMap().get_params() - {"sample_weight"}:
            raise TypeError(f"diffmap has no {', '.join(sorted(unknown))}; help(diffmap.DiffusionMap) lists parameters")
        if neighbors_key is not None and neighbors_key not in adata.uns:
            raise ValueError(f"there is no uns[{neighbors_key!r}]; run pp.neighbors with that key_added first")
        neighbors = adata.uns.get(neighbors_key or "neighbors")
        principal = next((key for key in ("X_pca", "pca") if key in adata.obsm), "X")
        if use_rep is not None or neighbors is None:
            return cls(use_rep or principal, n_pcs, given)

        theirs = neighbors.get("params", {})
        if theirs.keys() <= _PLAIN_SETTINGS and (metric := str(theirs.get("metric"))) in _METRICS:
            use_rep = theirs.get(
                "use_rep", "X" if adata.n_vars <= _FEW_GENES or theirs.get("n_pcs") == 0 else principal
            )
            settings = {"n_neighbors": theirs.get("n_neighbors"), "metric": _METRICS[metric]}
            searched = cls(str(use_rep), theirs.get("n_pcs"), settings)
            if searched._reproduces(adata, neighbors.get("distances_key", "distances"), metric):
                return cls(searched.use_rep, n_pcs or searched.n_pcs, settings | given)
        # With α = 1 this is the very map that scanpy makes of a graph.
        return cls(neighbors.get("connectivities_key", "connectivities"), None, {"graph": True, "alpha": 1} | given)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        """Reads what stored returned. Files from before the parameters were text have them as a dict."""
        parameters = stored["params"]
        parameters = ast.literal_eval(parameters) if isinstance(parameters, str) else dict(parameters)
        return cls(stored["use_rep"], stored.get("n_pcs") or None, parameters)

    def stored(self) -> dict[str, Any]:
        """Returns the source for uns. The parameters are text, since an .h5ad holds no tuples or integer keys."""
        return {"use_rep": self.use_rep, "n_pcs": self.n_pcs or 0, "params": repr(_literal(self.parameters))}

    def fit(self, adata: "AnnData", **defaults: Any) -> DiffusionMap:
        """Returns the map of the cells that adata has now."""
        parameters, rows = defaults | self.parameters, self._matrix(adata)
        weights = parameters.pop("sample_weight", None)
        if (label := parameters.get("within")) in adata.obs:
            values = rows.toarray() if scipy.sparse.issparse(rows) else np.asarray(rows)
            rows = pd.DataFrame(values).add_prefix("x")
            rows[label] = adata.obs[label].astype("string").array
        return DiffusionMap(**parameters).fit(
            rows, sample_weight=adata.obs[weights] if isinstance(weights, str) else weights
        )

    def _matrix(self, adata: "AnnData") -> Rows:
        if self.use_rep == "X":
            return adata.to_memory().X if adata.isbacked else adata.X
        if self.use_rep in adata.obsm and self.n_pcs:
            return np.asarray(adata.obsm[self.use_rep])[:, : self.n_pcs]
        for slot in (adata.obsm, adata.layers, adata.obsp):
            if self.use_rep in slot:
                return slot[self.use_rep]
        raise ValueError(f'use_rep={self.use_rep!r} is neither "X" nor a key of obsm, layers or obsp')

    def _reproduces(self, adata: "AnnData", distances_key: str, metric: str) -> bool:
        """Reports whether the matrix gives the distances that the graph stores for its first few cells."""
        if distances_key not in adata.obsp or (self.use_rep != "X" and self.use_rep not in adata.obsm):
            return False
        cells, pairs = 10, 200
        stored = scipy.sparse.coo_array(adata.obsp[distances_key][:cells])
        if stored.nnz == 0:
            return True
        rows = self._matrix(adata)
        rows = rows if scipy.sparse.issparse(rows) else np.asarray(rows)
        ends = [scipy.sparse.csr_array(rows[end[:pairs]], dtype=float).toarray() for end in (stored.row, stored.col)]
        found, want = pairwise_distances(*ends, metric=metric).diagonal(), stored.data[:pairs]
        return bool(np.allclose(found, want, rtol=0, atol=0.02 * want.max()))  # scanpy works in float32


def _literal(value: Any) -> Any:
    """Returns a parameter in the types that ast.literal_eval reads back."""
    if isinstance(value, Mapping):
        return {_literal(key): _literal(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_literal, value))
    return value.item() if isinstance(value, np.generic) else value


def remember_root(adata: "AnnData", anew: bool = False) -> None:
    """Records the cells' names, and which of them uns["iroot"] means, since removing cells shifts positions."""
    cells = adata.obs_names.to_numpy(object)
    position = int(adata.uns.get("iroot", -1))
    earlier = adata.uns.get("diffmap_root")
    if earlier is not None and earlier["iroot"] == position and not anew:
        name = earlier["name"]
    else:
        name = cells[position] if 0 <= position < len(cells) else ""
    adata.uns["diffmap_root"] = {"iroot": position, "name": name, "cells": cells}


def find_root(adata: "AnnData") -> int:
    """Returns the present position of the cell that uns["iroot"] was set to."""
    if "iroot" not in adata.uns:
        raise ValueError('give the first cell as root, or its position in adata.uns["iroot"]')
    position, cells = int(adata.uns["iroot"]), list(adata.obs_names)
    earlier = adata.uns.get("diffmap_root")
    if earlier is None or position < 0:
        return position
    now = cells[position] if position < len(cells) else None
    if earlier["iroot"] == position and earlier["name"]:
        if earlier["name"] not in cells:
            raise ValueError(f'uns["iroot"] was the cell {earlier["name"]!r}, which is gone; give another as root=')
        return position if now == earlier["name"] else cells.index(earlier["name"])
    if position < len(earlier["cells"]) and earlier["cells"][position] != now:
        raise ValueError(
            f'uns["iroot"] is the cell {earlier["cells"][position]!r} if it was set before the cells changed, '
            f"and {now!r} if after; name the one that you mean as root="
        )
    return position
