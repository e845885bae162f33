"""The methods of a fitted map, on shapes whose answers are known."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.stats import spearmanr

from diffmap import DiffusionMap

pytestmark = pytest.mark.filterwarnings("ignore::diffmap.DiffmapWarning")


@pytest.mark.parametrize("clusters", [3, "auto"])
def test_cluster(blobs, clusters):
    X, group = blobs
    assert_array_equal(DiffusionMap().fit(X).cluster(clusters), group)


@pytest.mark.parametrize(("names", "unknown"), [([0, 5, 2], -1), (["NA", "=b", " c"], None), ([0.5, 1, 2], np.nan)])
def test_classify(blobs, names, unknown):
    X, group = blobs
    truth = [names[number - 1] for number in group]
    known = [name if row % 40 == 0 else unknown for row, name in enumerate(truth)]
    found = DiffusionMap().fit(scipy.sparse.csr_array(X)).classify(known)
    assert found["class"].tolist() == truth


def test_pseudotime(arc):
    X, angle = arc
    fitted = DiffusionMap().fit(pd.DataFrame(X, index=[f"cell {row}" for row in range(400)]))
    times = fitted.pseudotime(0)
    assert times[0] == 0
    assert spearmanr(times, angle).statistic > 0.99
    assert_array_equal(fitted.pseudotime("cell 399"), fitted.pseudotime(-1))
    for root in (400, "17"):
        with pytest.raises(ValueError, match="root"):
            fitted.pseudotime(root)


def test_branches(fork):
    found = DiffusionMap().fit(fork).branches(0, 2)
    assert list(found) == ["pseudotime", "branch", "fate1", "fate2"]
    assert found["branch"][10] == 0
    assert {found["branch"][390], found["branch"][590]} == {1, 2}


def test_tips_number_the_fates(fork):
    found = DiffusionMap().fit(fork).branches(0, tips=[-1, 399])
    assert found["branch"][[590, 390]].tolist() == [1, 2]


def test_like_and_the_picture_score(arc):
    frame = pd.DataFrame(arc[0], columns=["u", "v", "w"]).assign(part=[f"part {row // 100}" for row in range(400)])
    found = DiffusionMap(2).fit(frame).explain(like=0, unit="part")
    assert found["likeness"]["row"] == 0
    assert [other["row"] // 100 for other in found["likeness"]["by_features"]] == [1, 2, 3]
    assert min(found["picture"]["map"], found["picture"]["pca"]) > 0.95


def test_explain_counts_from_zero(arc):
    fitted = DiffusionMap(2).fit(arc[0])
    explanation = fitted.explain(top=1, group=["dc1>0", "dc2>0"])
    first = explanation["components"][0]
    highest = fitted.embedding_[:, 0].argmax()
    assert first["highest"][0]["row"] == highest
    assert first["highest"][0]["name"] == f"row {highest}"
    assert first["variables"][0]["name"] == "x0"
    assert "comparison" in explanation


def test_report(districts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DiffusionMap(scale="standard").fit(districts).report("map.html", title="Our districts", color="region")
    assert "Our districts" in (tmp_path / "map.html").read_text(encoding="utf-8")
