"""DataFrames: names, text and types reach the command as they are, and rows stay in line."""

import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from diffmap import DiffmapError, DiffmapWarning, DiffusionMap
from diffmap._command import binary


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_equals_the_command(districts, repository, tmp_path):
    table, output = repository / "testdata/districts.csv", tmp_path / "map.npy"
    options = ["--per", "residents", "--apply", "sqrt", "--categories", "region", "--scale", "standard"]
    subprocess.run([binary(), "embed", table, *options, "-o", output], check=True)
    fitted = DiffusionMap(per="residents", apply="sqrt", categories="region", scale="standard").fit(districts)
    assert_array_equal(fitted.embedding_, np.load(output))
    assert list(fitted.feature_names_in_) == list(districts)


def test_odd_names_and_types(arc):
    X, _ = arc
    frame = pd.DataFrame({'a, "b"': X[:, 0], "--größe": pd.array(X[:, 1], "Float64"), 7: X[:, 2].astype(object)})
    frame["digits"] = [f"{row}.5" for row in range(400)]
    frame["stage"] = pd.Categorical(np.arange(400) // 100)
    frame["day"] = pd.date_range("2020-01-01", periods=400)
    frame['c, "d"'] = np.arange(400.0)
    frame.columns = frame.columns.astype(str)
    fitted = DiffusionMap(2, labels='c, "d"').fit(frame.set_axis([3] * 400))
    assert fitted.summary_["column_names"] == ['a, "b"', "--größe", "7"]
    assert_array_equal(fitted.embedding_, DiffusionMap(2).fit_transform(X))


def test_names_that_look_like_rows_stay(arc):
    frame = pd.DataFrame(arc[0], columns=["row 1", "row 2", "row 3"], index=[f"row {row}" for row in range(400)])
    fitted = DiffusionMap(2).fit(frame)
    highest = fitted.explain()["components"][0]["highest"][0]
    assert fitted.summary_["column_names"] == list(frame)
    assert highest["name"] == frame.index[highest["row"]]


def test_booleans_and_numbered_columns(arc):
    X, _ = arc
    frame = pd.DataFrame(X, columns=[2, 1, 0])
    frame[9] = X[:, 0] > 0
    want = DiffusionMap(2).fit_transform(np.column_stack([X[:, :2], 0.01 * (X[:, 0] > 0)]))
    assert_allclose(DiffusionMap(2, drop=0, weights={9: 0.01}).fit_transform(frame), want, atol=1e-6)


def test_new_rows_are_matched_by_name(districts):
    fitted = DiffusionMap(3, per={("under_18", "over_65"): "residents"}, scale="standard").fit(districts)
    reordered = districts.select_dtypes("number").iloc[:9, ::-1]
    assert_allclose(fitted.transform(reordered), fitted.embedding_[:9], atol=1e-6)
    with pytest.raises(DiffmapError, match="cars"):
        fitted.transform(districts.drop(columns="cars"))


def test_predict_and_inverse(arc):
    X, angle = arc
    frame = pd.DataFrame(X, columns=["u", "v", "w"]).assign(angle=angle, side=np.where(X[:, 0] > 0, "=right", "left"))
    fitted = DiffusionMap(labels="angle").fit(frame[::2])
    new = frame[1::2]
    placed = fitted.place(new[["u", "v", "w"]], predict=["angle", "side"])
    assert placed.index.equals(new.index)
    assert_allclose(placed["angle_predicted"], new["angle"], atol=0.1)
    assert (placed["side_predicted"] == new["side"]).mean() > 0.97
    typical = fitted.inverse_transform(placed[["dc2", "dc1"]])
    pd.testing.assert_frame_equal(typical, new[["u", "v", "w"]], atol=0.1)


def test_levels(arc):
    X, _ = arc
    step = np.arange(400) // 134
    frame = pd.DataFrame({"u": 50 * X[:, 0], "v": 50 * X[:, 1], "often": np.array(["never", "some", "always"])[step]})
    got = DiffusionMap(2, levels="never<some<always").fit_transform(frame)
    assert_allclose(got, DiffusionMap(2).fit_transform(frame.assign(often=step + 1.0).to_numpy()), atol=1e-6)


@pytest.mark.filterwarnings("error::diffmap.DiffmapWarning")
def test_a_key_is_left_out_with_a_warning(arc):
    frame = pd.DataFrame(arc[0], columns=["u", "v", "w"]).assign(id=range(400))
    with pytest.warns(DiffmapWarning, match="no features of the map: id"):
        got = DiffusionMap(2).fit_transform(frame)
    assert_array_equal(got, DiffusionMap(2, labels="id").fit_transform(frame))
    assert "id" in DiffusionMap(2, columns=list(frame), scale="standard").fit(frame).summary_["column_names"]


def test_rows_are_never_lost(districts):
    fitted = DiffusionMap(scale="standard", missing="mean").fit(districts)
    numbers = list(districts.select_dtypes("number"))
    districts.loc[5, numbers] = np.nan
    for method in (fitted.transform, fitted.place, fitted.fit):
        with pytest.raises(DiffmapError, match=r"remove the others.* row 5\b"):
            method(districts)


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_rows_that_lack_too_much_keep_their_places(arc):
    X, weights = arc[0], np.linspace(1, 2, 400)
    X[[0, 50], :2] = X[60, 2] = np.nan
    kept = ~np.isin(np.arange(400), [0, 50])
    fitted = DiffusionMap(2, max_missing=0.5, missing="zero").fit(X, sample_weight=weights)
    want = DiffusionMap(2, missing="zero").fit(X[kept], sample_weight=weights[kept])
    for method in (lambda m: m.embedding_, lambda m: m.pseudotime(-1)):
        assert_array_equal(method(fitted)[kept], method(want))
        assert np.isnan(method(fitted)[~kept]).all()
    assert_allclose(fitted.transform(X), fitted.embedding_, atol=1e-6)
    assert_array_equal(fitted.cluster(2) > 0, kept)
    assert_array_equal(fitted.kernel_matrix().sum(axis=1) > 0, kept)
    assert_array_equal(fitted.classify([None, "a", *[None] * 397, "b"])["class"].notna(), kept)
    assert fitted.explain()["components"][0]["highest"][0]["row"] == np.nanargmax(fitted.embedding_[:, 0])


@pytest.mark.filterwarnings("error::diffmap.DiffmapWarning")
def test_within_and_a_column_of_weights(arc):
    frame = pd.DataFrame(arc[0], columns=["u", "v", "w"])
    batch, weights = np.arange(400) % 2, np.linspace(1, 2, 400)
    shifted = frame.add(5 * batch, axis=0).assign(batch=batch, people=weights)
    fitted = DiffusionMap(2, within="batch").fit(shifted, sample_weight="people")
    means = np.array([np.average(frame[batch == b], axis=0, weights=weights[batch == b]) for b in (0, 1)])
    assert_allclose(
        fitted.embedding_, DiffusionMap(2).fit_transform(frame - means[batch], sample_weight=weights), atol=1e-6
    )
    with pytest.raises(DiffmapError, match='"batch" is "2"'):
        fitted.transform(shifted.assign(batch=2))


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_numbers_in_columns_of_objects(arc):
    X, _ = arc
    X[3, 1:] = np.nan
    decimals = [Decimal(value) for value in X[:, 0]]
    gappy = pd.Series([pd.NA if np.isnan(value) else value for value in X[:, 1]], dtype=object)
    arrow = pd.Series([None if np.isnan(value) else Decimal(f"{value:.12f}") for value in X[:, 2]])
    frame = pd.DataFrame({"u": decimals, "v": gappy, "w": arrow.astype(pd.ArrowDtype(pyarrow.decimal128(15, 12)))})
    assert_allclose(
        DiffusionMap(2, missing="zero").fit_transform(frame),
        DiffusionMap(2, missing="zero").fit_transform(X),
        atol=1e-6,
    )


@pytest.fixture(params=["stata", "spss"])
def survey(request, tmp_path):
    """Returns the codes of a survey, and the DataFrame that pandas reads from its file with value labels."""
    random = np.random.default_rng(7)
    opinion = random.normal(size=(300, 1)) + 0.6 * random.normal(size=(300, 8))
    codes = pd.DataFrame(np.clip(np.round(opinion + 3), 1, 5)).add_prefix("q")
    codes["region"] = random.integers(1, 4, 300).astype(float)
    often = {1: "never", 2: "<1 a week", 3: 'a "few"', 4: "most days", 5: "always"}
    labels = dict.fromkeys(codes, often) | {"q7": {1: "left", 5: "right"}, "region": {1: "west", 2: "north", 3: "east"}}
    if request.param == "stata":
        codes.astype("int8").to_stata(tmp_path / "survey", write_index=False, value_labels=labels)
        return codes, pd.read_stata(tmp_path / "survey")
    # read_spss needs a further library. It gives unordered categoricals, and the file's codes in attrs.
    frame = pd.DataFrame({name: codes[name].replace(labels[name]).astype("category") for name in codes})
    frame.attrs = {"variable_value_labels": labels, "variable_measure": dict.fromkeys(codes, "unknown")}
    return codes, frame


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_value_labels_are_scales(survey, tmp_path):
    codes, frame = survey
    with pytest.warns(DiffmapWarning, match="in their order: q7, region"):
        assert_array_equal(DiffusionMap(2).fit_transform(frame), DiffusionMap(2).fit_transform(codes.to_numpy()))
    want = DiffusionMap(2).fit_transform(codes.drop(columns="region").to_numpy())
    assert_array_equal(DiffusionMap(2, drop="region").fit_transform(frame), want)
    assert_array_equal(DiffusionMap(2, columns="q0-q7").fit_transform(frame), want)
    assert DiffusionMap(1, columns="x").fit(frame.assign(x=want[:, 0])).summary_["column_names"] == ["x"]
    fitted = DiffusionMap(2, labels="region").fit(frame.assign(note="always"))
    assert_array_equal(fitted.embedding_, want)
    assert_allclose(fitted.transform(frame[:3]), want[:3], atol=1e-6)
    fitted.report(tmp_path / "map.html", color="q0")
    assert "most days" in (tmp_path / "map.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_a_value_label_can_mean_missing(survey):
    codes, frame = survey
    items = [f"q{k}" for k in range(7)]
    got = DiffusionMap(2, columns=items, na="always", missing="mean").fit_transform(frame[codes[items].min(axis=1) < 5])
    left = codes[items].replace(5, np.nan).dropna(how="all")
    assert_allclose(got, DiffusionMap(2, missing="mean").fit_transform(left.to_numpy()), atol=1e-6)


@pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")
def test_codes_in_a_dict_are_missing_only_in_their_columns():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 10, (200, 3)), columns=["a", "b", "c"], dtype=float)
    want = DiffusionMap(2, missing="mean").fit_transform(frame.replace({"a": {7: np.nan, 9: np.nan}}))
    for na in ({"a": [7, 9]}, {0: (7, 9)}):
        assert_allclose(DiffusionMap(2, na=na, missing="mean").fit_transform(frame), want)


def test_weights_in_another_order_are_refused(arc):
    frame = pd.DataFrame(arc[0])
    with pytest.raises(ValueError, match="another order"):
        DiffusionMap(2).fit(frame, sample_weight=pd.Series(np.linspace(1, 2, len(frame)))[::-1])
