"""Scores diffmap's analyses beside those of other programs, on the same rows, as Markdown tables.

Each score is a mean over random tables or random known rows. All programs run on their defaults, but for
a graph of 15 neighbours in scikit-learn, whose default kernel depends on the units.
Real tables other than the digits come from the folder DIFFMAP_DATA, and are left out if it lacks them.
"""

import argparse
import io
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scanpy
import scores_inputs as inputs
from numpy.random import Generator
from scipy.sparse import csr_matrix, save_npz
from scipy.stats import spearmanr
from scores_inputs import Array, Input
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.semi_supervised import LabelSpreading

type Scores = dict[str, float]  # by program
type Trial = Callable[[Generator], Scores]

NEIGHBORS = 15


def run(diffmap: Path, command: str, rows: Array, *options: str, known: Array | None = None) -> pd.DataFrame:
    """Returns what a command of diffmap writes for some rows, which may have a column of known classes."""
    table = pd.DataFrame(rows).add_prefix("x")
    if known is not None:
        table["known"] = known
        options += ("--classes", "known")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("links.npz" if "--graph" in options else "rows.parquet")
        if "--graph" in options:
            save_npz(path, csr_matrix(rows))
        else:
            table.to_parquet(path)
        output = subprocess.run([diffmap, command, path, "-q", *options], check=True, capture_output=True, text=True)
    return pd.read_csv(io.StringIO(output.stdout), skip_blank_lines=False)


def scanpy_graph(rows: Array) -> scanpy.AnnData:
    cells = scanpy.AnnData(rows)
    scanpy.pp.neighbors(cells, n_neighbors=NEIGHBORS, use_rep="X", transformer="sklearn")
    return cells


def cluster(diffmap: Path, make: Input, random: Generator) -> Scores:
    rows, truth = make(random)
    k = len(np.unique(truth))
    cells = scanpy_graph(rows)
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2)
    spectral = SpectralClustering(k, affinity="nearest_neighbors", n_neighbors=NEIGHBORS, random_state=0)
    found = {
        "diffmap, `auto`": run(diffmap, "cluster", rows)["cluster"],
        "Leiden": cells.obs["leiden"],
        "HDBSCAN": HDBSCAN().fit_predict(rows),
        "diffmap, given K": run(diffmap, "cluster", rows, "--clusters", str(k))["cluster"],
        "Spectral, given K": spectral.fit_predict(rows),
        "k-means, given K": KMeans(k, random_state=0).fit_predict(rows),
    }
    return {program: adjusted_rand_score(truth, clusters) for program, clusters in found.items()}


def communities(diffmap: Path, random: Generator) -> Scores:
    links, truth = inputs.friendships(random)
    member, nodes = ~np.isnan(truth), scanpy.AnnData(links)
    k = len(np.unique(truth[member]))
    scanpy.tl.leiden(nodes, adjacency=csr_matrix(links), flavor="igraph", n_iterations=2)
    found = {
        "diffmap, given K": run(diffmap, "cluster", links, "--graph", "--clusters", str(k))["cluster"].fillna(0),
        "Leiden": nodes.obs["leiden"],
        "Spectral, given K": SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict(links),
    }
    return {program: adjusted_rand_score(truth[member], np.array(c)[member]) for program, c in found.items()}


def tips(diffmap: Path, make: Input, random: Generator) -> Scores:
    rows, branch = make(random)
    found = run(diffmap, "pseudotime", rows, "--scale", "none", "--root", "1", "--branches", "auto")
    return {"diffmap": float(found.filter(like="fate").shape[1] == len(np.unique(branch)))}


def classify(diffmap: Path, make: Input, amount: float, random: Generator) -> Scores:
    """amount is the number of known rows in each class, or below 1 their share of it."""
    rows, truth = make(random)
    known = np.full(len(truth), np.nan)
    for label in np.unique(truth[~np.isnan(truth)]):
        members = np.flatnonzero(truth == label)
        known[random.choice(members, round(amount if amount >= 1 else amount * len(members)), replace=False)] = label
    marked = np.nan_to_num(known, nan=-1).astype(int)
    spreading = partial(LabelSpreading, kernel="knn", n_neighbors=NEIGHBORS)
    found = {
        "diffmap": run(diffmap, "classify", rows, known=known)["class"].to_numpy(),
        "Label spreading": spreading().fit(rows, marked).transduction_,
        "The same, α = 0.99": spreading(alpha=0.99, max_iter=1000).fit(rows, marked).transduction_,
    }
    asked = np.isnan(known) & ~np.isnan(truth)
    return {program: float(np.mean(classes[asked] == truth[asked])) for program, classes in found.items()}


def pseudotime(diffmap: Path, make: Input, random: Generator) -> Scores:
    rows, truth = make(random)
    cells = scanpy_graph(rows)
    cells.uns["iroot"] = 0
    scanpy.tl.diffmap(cells)
    scanpy.tl.dpt(cells)
    found = {
        "diffmap": run(diffmap, "pseudotime", rows, "--root", "1")["pseudotime"],
        "scanpy": cells.obs["dpt_pseudotime"],
    }
    return {program: spearmanr(time, truth, nan_policy="omit").statistic for program, time in found.items()}


def print_table(title: str, trials: Mapping[str, tuple[Trial, int]]) -> None:
    """Prints a line for each trial, with its mean scores over so many seeds."""
    started = False
    for name, (trial, seeds) in trials.items():
        try:
            means = pd.DataFrame(trial(np.random.default_rng(seed)) for seed in range(seeds)).mean()
        except inputs.MissingDataError:
            continue
        if not started:
            print(f"\n| {title} | {' | '.join(means.index)} |\n|{' --- |' * (1 + len(means))}")
            started = True
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("scores", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("analyses", nargs="*", help="of cluster, classify and pseudotime (default: all)")
    parser.add_argument("--tables", type=int, default=5, help="random tables of each kind")
    parser.add_argument("--draws", type=int, default=20, help="draws of the known rows")
    parser.add_argument("--diffmap", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers warn of graphs in pieces, which are meant.

    groups: dict[str, tuple[Input, int]] = {
        "Clouds of 2,000, 500, 100 and 30": (inputs.unequal_clouds, args.tables),
        "15 clouds that touch": (inputs.fifteen_clouds, args.tables),
        "8 near clouds and a far one": (inputs.eight_near_one_far, args.tables),
        "150 small clouds": (inputs.many_clouds, args.tables),
        "Two moons": (inputs.moons, args.tables),
        "One cloud": (inputs.one_cloud, args.tables),
        "A square": (inputs.square, args.tables),
        "A curve of 10,000 rows": (inputs.wave, args.tables),
        "Three wells": (inputs.three_wells, args.tables),
        "A cloud, and a quarter all zeros": (inputs.idle_machines, args.tables),
        "Yes-or-no votes of three parties": (inputs.ballots, args.tables),
        "Digits": (inputs.digits, 1),
        "COIL-20": (inputs.coil_20, 1),
        "Salinas-A, labelled pixels": (inputs.salinas_a_labelled, 1),
    }
    classes: dict[str, tuple[Input, float]] = {
        "The four unequal clouds, 1 each": (inputs.unequal_clouds, 1),
        "The same, a tenth": (inputs.unequal_clouds, 0.1),
        "Digits, 1 each": (inputs.digits, 1),
        "Digits, 5 each": (inputs.digits, 5),
        "COIL-20, 1 each": (inputs.coil_20, 1),
        "COIL-20, 5 each": (inputs.coil_20, 5),
        "Salinas-A, 3 each": (inputs.salinas_a, 3),
    }
    paths: dict[str, tuple[Input, int]] = {
        "A spiral": (inputs.spiral, args.tables),
        "A path with a group beside it": (inputs.path_and_side_group, args.tables),
        "A trunk with three branches": (inputs.fork, args.tables),
        "Guo's embryo cells": (inputs.guo, 1),
    }
    trees: dict[str, Input] = {
        "A line in heavy noise": partial(inputs.comb, 0, 0.4),
        "A line with one short branch": partial(inputs.comb, 1, 0.04),
        "A line with four short branches": partial(inputs.comb, 4, 0.04),
    }
    chosen = args.analyses or ["cluster", "classify", "pseudotime"]
    if "cluster" in chosen:
        print_table(
            "Adjusted Rand index",
            {name: (partial(cluster, args.diffmap, make), n) for name, (make, n) in groups.items()},
        )
        print_table(
            "Adjusted Rand index, `--graph`",
            {"Four communities, and stray pairs": (partial(communities, args.diffmap), args.tables)},
        )
    if "classify" in chosen:
        trials = {
            name: (partial(classify, args.diffmap, make, amount), args.draws)
            for name, (make, amount) in classes.items()
        }
        print_table("Share right, by known rows", trials)
    if "pseudotime" in chosen:
        print_table(
            "Rank correlation",
            {name: (partial(pseudotime, args.diffmap, make), n) for name, (make, n) in paths.items()},
        )
        print_table(
            "Share with the right number of tips",
            {name: (partial(tips, args.diffmap, make), args.draws) for name, make in trees.items()},
        )


if __name__ == "__main__":
    main()
