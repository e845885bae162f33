"""Tools that take scanpy's arguments, and fill an AnnData under its keys, so that scanpy's plots work on it."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ._anndata import Source, find_root, remember_root

if TYPE_CHECKING:
    from anndata import AnnData


def diffmap(
    adata: "AnnData",
    n_comps: int = 15,
    *,
    neighbors_key: str | None = None,
    key_added: str | None = None,
    random_state: object = None,
    copy: bool = False,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    **parameters: Any,
) -> "AnnData | None":
    """Writes obsm["X_diffmap"] and uns["diffmap_evals"], and its settings to uns["diffmap"].

    As in scanpy, the columns are the unit eigenvectors of the symmetric kernel, and the first of the
    n_comps is the trivial one. With key_added they go to obsm[key_added], and the rest to uns[key_added].

    The cells are compared as pp.neighbors compared them, unless use_rep gives "X" or a key of obsm,
    layers or obsp. random_state has no effect, since nothing is random. The other parameters are those
    of DiffusionMap; within and sample_weight may name columns of obs.
    """
    adata = adata.copy() if copy else adata
    source = Source.choose(adata, neighbors_key, use_rep, n_pcs, parameters)
    fitted = source.fit(adata, n_components=n_comps - 1, time=0, convention="symmetric")
    vectors = fitted.embedding_
    if fitted.convention != "symmetric":  # The walk's trivial eigenvector is constant, and was left out.
        vectors = np.column_stack([np.ones(adata.n_obs), vectors])
    values = np.concatenate([[1], fitted.eigenvalues_])
    adata.obsm[key_added or "X_diffmap"] = vectors
    adata.uns[key_added or "diffmap"] = source.stored() | {"evals": values}
    if key_added is None:
        adata.uns["diffmap_evals"] = values
    remember_root(adata)
    return adata if copy else None


def dpt(
    adata: "AnnData",
    n_dcs: int | None = None,
    *,
    n_branchings: int = 0,
    neighbors_key: str | None = None,
    diffmap_key: str | None = None,
    copy: bool = False,
    root: int | str | None = None,
    branches: int | Literal["auto"] | None = None,
    tips: list[int | str] | None = None,
    **unused: object,
) -> "AnnData | None":
    """Writes obs["dpt_pseudotime"], and for branches obs["dpt_groups"] and obsm["dpt_fates"].

    The root and the tips are positions or names of cells. The default root is the cell that
    uns["iroot"] was set to. n_dcs counts the trivial component, and n_branchings=1 is branches=2.

    The map is fitted anew with the settings of the last call of diffmap, or of the one whose key_added
    was diffmap_key, so the result is right after cells have been removed.
    """
    if unused:
        raise TypeError(f"dpt has no {', '.join(unused)}: leave that out, and choose branches by branches= or tips=")
    adata = adata.copy() if copy else adata
    start = find_root(adata) if root is None else _position(adata, root)
    if diffmap_key is not None or (neighbors_key is None and "diffmap" in adata.uns):
        source = Source.load(adata.uns[diffmap_key or "diffmap"])
    else:
        source = Source.choose(adata, neighbors_key, None, None, {})
    fitted = source.fit(adata, n_components=None if n_dcs is None else n_dcs - 1)
    if branches is None and n_branchings > 0:
        branches = n_branchings + 1

    if branches is None and tips is None:
        adata.obs["dpt_pseudotime"] = fitted.pseudotime(start)
    else:
        ends = None if tips is None else [_position(adata, tip) for tip in tips]
        _write_branches(adata, fitted.branches(start, branches, tips=ends))
    if root is None:
        adata.uns["iroot"] = start
        remember_root(adata, anew=True)
    return adata if copy else None


def _position(adata: "AnnData", cell: int | str) -> int:
    if isinstance(cell, str) and cell not in adata.obs_names:
        raise ValueError(f"there is no cell named {cell!r}")
    return list(adata.obs_names).index(cell) if isinstance(cell, str) else cell


def _write_branches(adata: "AnnData", found: pd.DataFrame) -> None:
    adata.obs["dpt_pseudotime"] = found["pseudotime"].to_numpy()
    adata.obs["dpt_groups"] = pd.Categorical(found["branch"].astype("string").astype(object))
    adata.obsm["dpt_fates"] = found.filter(like="fate").to_numpy()
    # scanpy draws the cells group by group, in the order of their times.
    groups = adata.obs["dpt_groups"].cat.codes.to_numpy()
    order = np.lexsort((found["pseudotime"], groups))
    adata.obs["dpt_order_indices"] = order
    adata.obs["dpt_order"] = np.argsort(order)
    adata.uns["dpt_changepoints"] = np.flatnonzero(np.diff(groups[order])) + 1
