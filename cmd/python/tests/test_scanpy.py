"""The tools for AnnData, with scanpy as the reference and the reader of their results."""

import matplotlib
import numpy as np
import pytest
import scanpy as sc
import scipy.sparse
from anndata import AnnData, read_h5ad
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

import diffmap

matplotlib.use("Agg")


def test_equals_scanpy_on_its_graph(arc):
    X, _ = arc
    theirs = AnnData(X)
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    weights = np.exp(-(distances**2) / 0.01) * ((distances > 0) & (distances < 0.2))
    theirs.obsp["connectivities"] = scipy.sparse.csr_matrix(weights)
    theirs.obsp["distances"] = scipy.sparse.csr_matrix(distances * (weights > 0))
    theirs.uns["neighbors"] = {"params": {"n_neighbors": 15}}
    ours = theirs.copy()
    sc.tl.diffmap(theirs, n_comps=4)
    diffmap.tl.diffmap(ours, n_comps=4)
    assert_allclose(ours.uns["diffmap_evals"], theirs.uns["diffmap_evals"], atol=1e-6)
    signs = np.sign(ours.obsm["X_diffmap"][0] * theirs.obsm["X_diffmap"][0])
    assert_allclose(signs * ours.obsm["X_diffmap"], theirs.obsm["X_diffmap"], atol=1e-6)


def test_dpt_after_saving_and_subsetting(arc, tmp_path):
    X, angle = arc
    adata = AnnData(scipy.sparse.csr_matrix(X))
    diffmap.tl.diffmap(
        adata, n_neighbors=20, weights={(0, 1): np.float64(2), 2: 0}, drop=(), whiten=False, convention="walk"
    )
    assert adata.obsm["X_diffmap"].shape == (400, 15)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    later = read_h5ad(tmp_path / "cells.h5ad")[100:].copy()
    diffmap.tl.dpt(later, root="100")
    assert later.obs["dpt_pseudotime"].iloc[0] == 0
    assert spearmanr(later.obs["dpt_pseudotime"], angle[100:]).statistic > 0.99


def test_plots(fork):
    adata = AnnData(np.zeros((600, 2)), obsm={"X_pca": fork})
    diffmap.tl.diffmap(adata)
    with pytest.raises(ValueError, match="iroot"):
        diffmap.tl.dpt(adata)
    adata.uns["iroot"] = 0
    diffmap.tl.dpt(adata, branches=2)
    assert list(adata.obs["dpt_groups"].cat.categories) == ["0", "1", "2"]
    assert adata.obsm["dpt_fates"].shape == (600, 2)

    axes = sc.pl.diffmap(adata, color="dpt_groups", components="2,3", sort_order=False, show=False)
    assert_allclose(axes.collections[0].get_offsets(), adata.obsm["X_diffmap"][:, 1:3])
    sc.pl.dpt_groups_pseudotime(adata, show=False)
    sc.pl.dpt_timeseries(adata, show=False)


def search(adata, **arguments):
    """Runs pp.neighbors by the methods that need no compiling."""
    sc.pp.neighbors(adata, method="gauss", transformer="sklearn", **arguments)


@pytest.fixture
def corrected(arc):
    """Returns cells of two batches far apart, with a corrected embedding whose last column is noise."""
    X, _ = arc
    batch = np.arange(400) % 2
    shifted = X + 5 * batch[:, None]
    harmony = np.column_stack([X, np.random.default_rng(8).normal(size=400)])
    return AnnData(shifted, obs={"batch": batch}, obsm={"X_pca": shifted, "X_pca_harmony": harmony})


@pytest.mark.parametrize("key", [None, "harmony"])
def test_follows_the_neighbours(corrected, arc, key):
    search(corrected, use_rep="X_pca_harmony", n_pcs=3, n_neighbors=20, key_added=key)
    got = diffmap.tl.diffmap(corrected, 4, neighbors_key=key, key_added="mine", random_state=1, copy=True)
    want = diffmap.DiffusionMap(3, n_neighbors=20, time=0, convention="symmetric").fit_transform(arc[0])
    assert_array_equal(got.obsm["mine"], want)
    assert "mine" not in corrected.obsm
    diffmap.tl.dpt(got, diffmap_key="mine", root=0)
    assert spearmanr(got.obs["dpt_pseudotime"], arc[1]).statistic > 0.99


@pytest.mark.parametrize("change", ["balanced", "overwritten"])
def test_takes_a_graph_that_it_cannot_repeat(corrected, arc, change):
    search(corrected, use_rep="X_pca_harmony", n_pcs=3)
    if change == "balanced":
        corrected.uns["neighbors"]["params"]["bbknn"] = {"trim": 0}
    else:
        corrected.obsm["X_pca_harmony"] = corrected.obsm["X_pca"]
    diffmap.tl.diffmap(corrected)
    assert corrected.uns["diffmap"]["use_rep"] == "connectivities"
    assert abs(spearmanr(corrected.obsm["X_diffmap"][:, 1], arc[1]).statistic) > 0.95


def test_within_a_column_of_obs(corrected, arc):
    diffmap.tl.diffmap(corrected, within="batch")
    diffmap.tl.dpt(corrected, root=0)
    assert spearmanr(corrected.obs["dpt_pseudotime"], arc[1]).statistic > 0.99


def test_iroot_stays_with_its_cell(arc):
    adata = AnnData(arc[0], uns={"iroot": 200})
    diffmap.tl.diffmap(adata)
    later = adata[100:].copy()
    diffmap.tl.diffmap(later)
    diffmap.tl.dpt(later, 10)
    assert later.obs["dpt_pseudotime"]["200"] == 0
    assert later.uns["iroot"] == 100
    with pytest.raises(ValueError, match="gone"):
        diffmap.tl.dpt(adata[:200].copy())
    adata.uns["iroot"] = 3
    with pytest.raises(ValueError, match=r"'3' if it was set before .* '4' if after"):
        diffmap.tl.dpt(adata[1:].copy())


def test_arguments_of_dpt(fork):
    adata = AnnData(fork, uns={"iroot": 0})
    found = diffmap.tl.dpt(adata, n_dcs=8, n_branchings=1, copy=True)
    assert found.obsm["dpt_fates"].shape == (600, 2)
    assert "dpt_pseudotime" not in adata.obs
    diffmap.tl.dpt(adata, tips=["599", 399])
    assert adata.obs["dpt_groups"][["590", "390"]].tolist() == ["1", "2"]
    with pytest.raises(TypeError, match="min_group_size: leave"):
        diffmap.tl.dpt(adata, min_group_size=0.1)
    with pytest.raises(TypeError, match="diffmap has no n_dcs"):
        diffmap.tl.diffmap(adata, n_dcs=5)
