"""The fastest exact diffusion map that SciPy, FAISS and CHOLMOD offer, timed and held against diffmap's.

    peer.py POINTS.npy NEIGHBORS.npz SUMMARY.json

Every choice favours the peer. Imports and reading are not timed, it gets the faster of two searches
and of two eigensolvers, and a solver that passes the time limit is charged only that limit. A long
search is timed on some of the rows and scaled up, so the graph is built from diffmap's neighbours,
once a sample of those has matched brute force.
"""

import json
import multiprocessing
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sksparse.cholmod import cho_factor

Floats = NDArray[np.floating]
Solver = Callable[[sparse.csr_array, int], Floats]

SAMPLE_SECONDS = 1.0  # a search is scaled up from the first batch that takes this long
SOLVER_SECONDS = 90.0


def time_queries(query: Callable[[slice], object], rows: int, batch: int) -> float:
    while True:
        batch = min(batch, rows)
        first = (rows - batch) // 2
        start = time.perf_counter()
        query(slice(first, first + batch))
        seconds = time.perf_counter() - start
        if batch == rows or seconds > SAMPLE_SECONDS:
            return seconds * rows / batch
        batch = int(batch * max(2, 1.3 * SAMPLE_SECONDS / seconds))


def time_search(points: Floats, k: int) -> tuple[float, str]:
    single = points.astype(np.float32)
    times = [(time_queries(lambda rows: faiss.knn(single[rows], single, k), len(points), 2048), "FAISS")]
    if points.shape[1] <= 100:
        start = time.perf_counter()
        tree = cKDTree(points, leafsize=32, balanced_tree=False)
        build = time.perf_counter() - start
        queries = time_queries(lambda rows: tree.query(points[tree.indices[rows]], k, workers=-1), len(points), 256)
        times.append((build + queries, "cKDTree"))
    return min(times)


def neighbors_agree(points: Floats, distances: Floats) -> bool:
    rows = np.random.default_rng(0).permutation(len(points))[:40]
    exact = np.hstack([cdist(points[rows], block) for block in np.array_split(points, 20)])
    return np.allclose(np.sort(exact)[:, : distances.shape[1]], distances[rows], rtol=1e-10, atol=0)


def symmetric_walk(indices: NDArray[np.int64], distances: Floats, epsilon: float | str) -> sparse.csr_array:
    rows, k = indices.shape
    squares = distances**2
    width = (squares[:, -1:] + squares[indices, -1]) / 2 + 1e-300 if epsilon == "local" else epsilon
    entries = np.exp(-squares / width).ravel(), indices.ravel().astype(np.int32), np.arange(0, rows * k + 1, k, np.int32)
    directed = sparse.csr_array(entries, shape=(rows, rows))
    kernel = directed.maximum(directed.T)
    root = 1 / np.sqrt(kernel.sum(axis=1))
    kernel.data *= np.repeat(root, np.diff(kernel.indptr)) * root[kernel.indices]
    return kernel


def arpack(walk: sparse.csr_array, pairs: int) -> Floats:
    order = reverse_cuthill_mckee(walk, symmetric_mode=True)
    basis = min(max(2 * pairs + 1, 40), walk.shape[0])
    return 1 - eigsh(walk[order][:, order], pairs, which="LA", ncv=basis, tol=1e-8)[0]


def cholmod(walk: sparse.csr_array, pairs: int) -> Floats:
    shift = 1e-13
    factor = cho_factor(sparse.csc_array((1 + shift) * sparse.eye_array(walk.shape[0]) - walk))
    return 1 / eigsh(LinearOperator(walk.shape, factor.solve, dtype=float), pairs, which="LA", tol=1e-8)[0] - shift


def send_gaps(pipe: Connection, solver: Solver, walk: sparse.csr_array, pairs: int) -> None:
    pipe.send("ready")
    start = time.perf_counter()
    gaps = solver(walk, pairs)
    pipe.send((time.perf_counter() - start, np.sort(gaps)[1:]))


def time_eigen(walk: sparse.csr_array, expected: Floats) -> tuple[float, str, Floats | None]:
    """Runs the likelier solver first, and the other for no longer than that took."""
    best: tuple[float, str, Floats | None] = SOLVER_SECONDS, "none", None
    for solver in (cholmod, arpack) if expected[-1] < 3e-3 else (arpack, cholmod):
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=send_gaps, args=(theirs, solver, walk, len(expected) + 1))
        process.start()
        ours.recv()
        if ours.poll(best[0]):
            seconds, gaps = ours.recv()
            best = min(best, (seconds, solver.__name__.upper(), gaps), key=lambda result: result[0])
        process.kill()
    return best


def judge(gaps: Floats | None, summary: dict) -> tuple[bool, str]:
    """The peer ignores ties and copies, and may miss repeats of λ = 1, so those gaps cannot be compared."""
    if gaps is None or len(summary["pieces"]) > 1 or summary["distinct_rows"] < summary["rows"]:
        return True, "same neighbours"
    error = np.max(np.abs(gaps / summary["gaps"] - 1))
    return bool(error < 1e-3), f"same neighbours, gaps within {error:.0e}"


def main() -> None:
    points, found = np.load(sys.argv[1]), dict(np.load(sys.argv[2]))
    with open(sys.argv[3]) as file:
        summary = json.load(file)
    search, searcher = time_search(points, summary["neighbors"])
    start = time.perf_counter()
    walk = symmetric_walk(found["indices"], found["distances"], summary["epsilon"])
    graph = time.perf_counter() - start
    eigen, solver, gaps = time_eigen(walk, np.array(summary["gaps"]))
    agrees, verdict = judge(gaps, summary) if neighbors_agree(points, found["distances"]) else (False, "OTHER NEIGHBOURS")
    print(json.dumps(dict(search=search, graph=graph, eigen=eigen, methods=f"{searcher}, {solver}", agrees=agrees, verdict=verdict)))


if __name__ == "__main__":
    main()
