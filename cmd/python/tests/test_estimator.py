"""The transformer, against dense references and scikit-learn's own checks."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_transformer_get_feature_names_out,
    check_transformer_get_feature_names_out_pandas,
    parametrize_with_checks,
)

from diffmap import DiffmapError, DiffmapWarning, DiffusionMap


def assert_same_map(got, want, tolerance=1e-6):
    assert_allclose(got * np.sign(np.sum(got * want, axis=0)), want, atol=tolerance)


def dense_map(kernel, components):
    degree = kernel.sum(axis=1)
    values, vectors = np.linalg.eigh(kernel / np.sqrt(np.outer(degree, degree)))
    leading = slice(-2, -2 - components, -1)
    return values[leading], values[leading] * vectors[:, leading] / np.sqrt(degree / degree.sum())[:, None]


@parametrize_with_checks([DiffusionMap()])
@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", [check_transformer_get_feature_names_out, check_transformer_get_feature_names_out_pandas]
)
@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_feature_names(check):
    check("DiffusionMap", DiffusionMap())


@pytest.mark.parametrize("given", ["points", "distances", "graph", "sparse graph"])
def test_equals_dense_solver(arc, given):
    X, _ = arc
    distances = cdist(X, X)
    kernel = np.exp(-(distances**2) / 0.05)
    fitted = {
        "points": lambda: DiffusionMap(3, n_neighbors="all", epsilon=0.05).fit(X),
        "distances": lambda: DiffusionMap(3, n_neighbors="all", epsilon=0.05, distances=True).fit(distances),
        "graph": lambda: DiffusionMap(3, graph=True).fit(kernel),
        "sparse graph": lambda: DiffusionMap(3, graph=True).fit(scipy.sparse.coo_array(kernel)),
    }[given]()
    values, coordinates = dense_map(kernel, 3)
    assert_allclose(fitted.eigenvalues_, values, atol=1e-8)
    assert_same_map(fitted.embedding_, coordinates)


def test_sparse_distances(arc):
    X, _ = arc
    nearest = kneighbors_graph(X, 14, mode="distance")
    got = DiffusionMap(2, n_neighbors=15, distances=True).fit_transform(nearest)
    assert_same_map(got, DiffusionMap(2, n_neighbors=15).fit_transform(X))


@pytest.mark.parametrize(
    "convert",
    [scipy.sparse.csr_matrix, scipy.sparse.lil_array, np.asfortranarray, np.ndarray.tolist, lambda X: X.astype(">f8")],
)
def test_containers_give_one_map(arc, convert):
    X, _ = arc
    plain, converted = DiffusionMap(2).fit(X), DiffusionMap(2).fit(convert(X))
    assert_allclose(converted.embedding_, plain.embedding_, atol=1e-6)
    assert_allclose(converted.transform(convert(X[:5] + 0.001)), plain.transform(X[:5] + 0.001), atol=1e-6)


def test_masked_cells_are_missing(arc):
    X, _ = arc
    masked = np.ma.masked_array(X, mask=X > 1.01)
    got = DiffusionMap(2, missing="zero").fit_transform(masked)
    assert_array_equal(got, DiffusionMap(2, missing="zero").fit_transform(masked.filled(np.nan)))


def test_pickled_map_places_and_inverts(arc):
    X, _ = arc
    fitted = pickle.loads(pickle.dumps(DiffusionMap(3).fit(X[::2])))
    placed = fitted.transform(X[1::2])
    assert_allclose(placed[:-1, 0], (fitted.embedding_[:-1, 0] + fitted.embedding_[1:, 0]) / 2, atol=0.05)
    assert_allclose(fitted.inverse_transform(placed[:, :2]), X[1::2], atol=0.1)
    assert fitted.place([X[101], [9, 9, 9]])["far"].tolist() == [False, True]


def test_older_pickles_keep_their_methods(arc):
    fitted = DiffusionMap(3).fit(arc[0])
    want = fitted.pseudotime(0)
    del fitted._kept, fitted.summary_["rates"]
    older = pickle.loads(pickle.dumps(fitted))
    assert_allclose(older.pseudotime(0), want)
    assert older.rates_ is None


def test_symmetric_convention_starts_at_dc0(arc):
    fitted = DiffusionMap(2, convention="symmetric").fit(arc[0])
    placed = fitted.place(arc[0][:3])
    assert list(placed) == ["dc0", "dc1", "dc2", "far"]
    assert_allclose(placed.drop(columns="far"), fitted.embedding_[:3], atol=1e-6)


def test_share_and_landmarks(arc):
    X, angle = arc
    assert DiffusionMap(1, n_neighbors=0.07).fit(X).summary_["neighbors"] == 28
    estimated = DiffusionMap(1, n_neighbors="15%", landmarks=200).fit(X)
    assert estimated.summary_["landmarks"] == 200
    assert abs(np.corrcoef(estimated.embedding_[:, 0], np.cos(angle))[0, 1]) > 0.99


def test_columns_count_from_zero():
    X = np.random.default_rng(4).uniform(1, 2, size=(200, 4)) * np.linspace(1, 9, 200)[:, None]
    fitted = DiffusionMap(2, drop=0, per=-1, apply={1: "log"}, weights={2: 3}, n_jobs=-1).fit(X)
    by_hand = np.column_stack([np.log(X[:, 1] / X[:, 3]), 3 * X[:, 2] / X[:, 3]])
    assert_same_map(fitted.embedding_, DiffusionMap(2).fit_transform(by_hand))
    assert_allclose(fitted.transform(X), fitted.embedding_, atol=1e-6)


def test_pipeline_with_pandas_output(districts):
    numbers = districts.set_index("code").select_dtypes("number")
    pipeline = make_pipeline(StandardScaler(), DiffusionMap(2)).set_output(transform="pandas")
    result = pipeline.fit_transform(numbers)
    assert list(result) == ["dc1", "dc2"]
    assert result.index.equals(numbers.index)


def test_failed_fit_leaves_no_map(arc):
    fitted = DiffusionMap(2).fit(arc[0])
    with pytest.raises(ValueError, match="missing"):
        fitted.fit([[1, np.nan], [2, 3], [4, 5]])
    with pytest.raises(NotFittedError):
        fitted.cluster()


def test_far_rows_get_a_warning(arc):
    X, _ = arc
    with pytest.warns(DiffmapWarning, match="1 of 2, first row 1") as caught:
        DiffusionMap(2).fit(X).transform([X[101], [9, 9, 9]])
    assert caught[0].message.notice.rows == (1,)


def test_kernel_and_stationary_distribution(arc):
    X, _ = arc
    weights = np.random.default_rng(5).uniform(1, 3, 400)
    fitted = DiffusionMap(3, n_neighbors="all", epsilon=0.05).fit(X, sample_weight=weights)
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / 0.05) * np.outer(weights, weights)
    got = fitted.kernel_matrix().toarray()
    assert_allclose(got / got.sum(), kernel / kernel.sum(), atol=1e-12)
    assert_allclose(fitted.stationary_distribution(), kernel.sum(axis=1) / kernel.sum())
    assert_same_map(fitted.embedding_, dense_map(kernel, 3)[1])


def test_rates_of_a_circle():
    turn = np.random.default_rng(6).uniform(0, 2 * np.pi, (3000, 1))
    angle = (turn + 0.5 * np.sin(turn)) % (2 * np.pi)
    fitted = DiffusionMap(4, periodic={0: 2 * np.pi}, alpha=1).fit(angle)
    assert_allclose(fitted.rates_, [1, 1, 4, 4], rtol=0.1)
    assert DiffusionMap(1).fit(angle).rates_ is None


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_a_broken_map_has_no_rates(arc):
    fitted = DiffusionMap(2, alpha=0.5).fit(np.vstack([arc[0], arc[0] + 50]))
    with pytest.raises(DiffmapError, match="no rates"):
        _ = fitted.rates_
    assert "DiffusionMap" in fitted._repr_html_()
