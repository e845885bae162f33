"""Times `diffmap embed` as a whole process beside peer.py, and checks that their answers agree.

A case is a generated input or an .npy file, with settings after colons:

    roll-175434x3    noise-5000x20:k=100:m=2    data/vdem.npy:k=100:epsilon=10

A folder stands for its .npy files, and `headline` and `sweep` for the lists in this script.

A case without settings is timed at `-k 15`, as the peer is, and also on default settings.

The setting `:commands` times the other commands, which have no exact peer. Their
ratio is their time as a multiple of that of `embed -k 15`.
"""

# This process imports nothing large, because a child's peak memory starts from its parent's.
import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SUITES: dict[str, list[str]] = {
    "headline": ["roll-175434x3", "helix-175434x3", "survey-100000x300", "pixels-70000x784"],
    "sweep": [
        *(f"survey-{size}" for size in ["50x20", "50x90000", "5000x2", "5000x20", "5000x300", "2000x90000", "5000x90000"]),
        *(f"survey-500000x{columns}" for columns in [2, 8, 50]),
        *(f"noise-50000x{columns}" for columns in [2, 3, 8, 12, 20, 50, 300]),
        *(f"{kind}-50000x{columns}" for kind in ["tails", "clusters", "copies", "sorted"] for columns in [8, 50]),
        *(f"survey-50000x{columns}:{setting}" for columns in [8, 50] for setting in ["k=5", "k=100", "k=500", "m=2", "m=100"]),
        "pixels-50000x300",
        "surface-50000x100",
        "roll-50000x3:k=100",
        "roll-50000x3:m=100",
        *(f"{kind}-{rows}x{columns}:commands" for kind, columns in [("survey", 50), ("roll", 3)] for rows in [20_000, 200_000]),
    ],
}

# These run in the work folder, and later ones read what earlier ones wrote. X stands for the input.
COMMANDS: dict[str, str] = {
    "embed -k 15": "embed X -k 15 -o map.npy",
    "embed": "embed X -o map.npy",
    "embed -k 1.2%": "embed X -k 1.2% -o wide.npy",
    "embed --model": "embed X -o map.npy --model map.dmap",
    "scan": "scan X",
    "model: cluster, auto": "cluster map.dmap -o clusters.npy",
    "model: cluster, 8": "cluster map.dmap --clusters 8 -o clusters.npy",
    "model: classify": "classify map.dmap --classes classes.npy -o classes.csv",
    "model: pseudotime --branches": "pseudotime map.dmap --root 1 --branches auto -o times.npy",
    "model: explain": "explain map.dmap",
    "model: transform": "transform map.dmap X -o placed.npy",
    "model: inverse": "inverse map.dmap map.npy -o typical.npy",
    "model: --plot": "embed map.dmap -o again.npy --plot map.png",
    "model: --report": "embed map.dmap -o again.npy --report map.html",
}
# One row in a hundred keeps its cluster as a known class.
KNOWN_CLASSES = "import numpy as np; y = np.load('clusters.npy').ravel().astype(int); y[np.arange(len(y)) % 100 > 0] = -1; np.save('classes.npy', y)"


@dataclass
class Run:
    seconds: float
    peak_mib: float
    output: str


def measure(command: list[str | Path], folder: Path | None = None) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


def expand(argument: str) -> list[str]:
    if Path(argument).is_dir():
        return [str(path) for path in sorted(Path(argument).glob("*.npy"))]
    return SUITES.get(argument, [argument])


def time_commands(name: str, points: Path, work: Path, repeats: int) -> None:
    """Prints one line of the table for each of COMMANDS."""
    print(name)
    unit = None
    for title, line in COMMANDS.items():
        if "classes.npy" in line:
            measure([sys.executable, "-c", KNOWN_CLASSES], work)
        command = [work / "diffmap", *(points.resolve() if word == "X" else word for word in line.split()), "-q"]
        best = min((measure(command, work) for _ in range(repeats)), key=lambda run: run.seconds)
        unit = unit or best.seconds
        print(f"  {title:40}{best.seconds:8.2f}{best.peak_mib:22.0f}{best.seconds / unit:31.2f}×", flush=True)


def compare(case: str, work: Path, repeats: int) -> bool:
    """Prints one line of the table, and returns whether the answers agree."""
    name, *given = case.split(":")
    points = Path(name)
    if points.suffix != ".npy":
        points = work / "input.npy"
        with points.open("wb") as file:
            subprocess.run([work / "generate", name], stdout=file, check=True)
    if given == ["commands"]:
        time_commands(Path(name).name, points, work, repeats)
        return True

    settings = {"k": "15", "m": "10", "epsilon": "local"} | dict(item.split("=") for item in given)
    summary, neighbors = work / "summary.json", work / "neighbors.npz"
    diffmap, common = work / "diffmap", [points, "-q", "-k", settings["k"]]
    embed = [diffmap, "embed", *common, "-m", settings["m"], "--epsilon", settings["epsilon"]]
    runs = [measure([*embed, "-o", work / "map.npy", "--summary", summary]) for _ in range(repeats)]
    ours = min(runs, key=lambda run: run.seconds)
    by_default = [measure([diffmap, "embed", points, "-q", "-o", work / "map.npy"]).seconds for _ in range(0 if given else repeats)]
    default = f"{min(by_default):.2f}" if by_default else ""
    measure([diffmap, "neighbors", *common, "-o", neighbors])
    peer = json.loads(measure([sys.executable, Path(__file__).with_name("peer.py"), points, neighbors, summary]).output)

    total = peer["search"] + peer["graph"] + peer["eigen"]
    stages = json.loads(summary.read_text())["seconds"]
    print(
        f"{Path(case).name:34}{default:>8}{ours.seconds:8.2f}{stages['neighbors']:8.2f}{stages['eigen']:7.2f}{ours.peak_mib:7.0f}"
        f"{total:9.2f}{peer['search']:8.2f}{peer['eigen']:7.2f}{total / ours.seconds:7.1f}×  {peer['methods']:18}{peer['verdict']}",
        flush=True,
    )
    return peer["agrees"]


def main() -> None:
    parser = argparse.ArgumentParser("compare", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["headline"])
    parser.add_argument("--repeats", type=int, default=1, help="runs of diffmap, of which the fastest counts")
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    print(f"{'seconds':34} default diffmap  search  eigen    MiB     peer  search  eigen   ratio  {'peer uses':18}answers")
    agreed = [compare(case, args.work.resolve(), args.repeats) for argument in args.cases for case in expand(argument)]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
