"""Tables with known answers, for scores.py. Each function takes a random generator, which real tables ignore."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.datasets import load_digits

type Array = NDArray[np.float64]
type Answered = tuple[Array, Array]  # the rows, and the group or time of each; NaN where it is unknown
type Input = Callable[[Generator], Answered]


def clouds(random: Generator, centers: Array, sizes: list[int]) -> Answered:
    group = np.repeat(np.arange(len(sizes)), sizes)
    return random.normal(centers[group]), group.astype(float)


def unequal_clouds(random: Generator) -> Answered:
    return clouds(random, random.uniform(-3, 3, (4, 10)), [2000, 500, 100, 30])


def fifteen_clouds(random: Generator) -> Answered:
    return clouds(random, 5 * np.eye(15, 20), [200] * 15)


def eight_near_one_far(random: Generator) -> Answered:
    return clouds(random, np.vstack([5 * np.eye(8, 10), np.full(10, 20)]), [300] * 9)


def many_clouds(random: Generator) -> Answered:
    return clouds(random, random.normal(0, 20, (150, 10)), [50] * 150)


def one_cloud(random: Generator) -> Answered:
    return clouds(random, np.zeros((1, 5)), [1000])


def square(random: Generator) -> Answered:
    return random.uniform(size=(2000, 2)), np.zeros(2000)


def moons(random: Generator) -> Answered:
    arc = np.exp(1j * np.linspace(0, np.pi, 1000))
    both = np.concatenate([arc, 1 + 0.5j - arc])
    return random.normal(np.column_stack([both.real, both.imag]), 0.1), np.repeat([0.0, 1.0], 1000)


def wave(random: Generator) -> Answered:
    """One curve without noise, which only chance gaps interrupt."""
    x = random.uniform(0, 10, 10_000)
    return np.column_stack([x, np.sin(x)]), np.zeros(len(x))


def three_wells(random: Generator) -> Answered:
    """The density exp(2·cos x − y²/18): the wells are long in y, and the density between them falls to 2%."""
    well = random.integers(0, 3, 6000)
    x = random.vonmises(0, 2, len(well)) + 2 * np.pi * well
    return np.column_stack([x, random.normal(0, 3, len(well))]), well.astype(float)


def idle_machines(random: Generator) -> Answered:
    """Readings of which a quarter are all zero, as from a machine that is switched off."""
    running = random.random(4000) > 0.25
    return running[:, None] * random.gamma(50, 1, (len(running), 4)), running.astype(float)


def ballots(random: Generator) -> Answered:
    """Nine yes-or-no votes of three parties, whose members follow the line 19 times in 20."""
    party = random.integers(0, 3, 5000)
    line = np.arange(9) % 3 == party[:, None]
    return (line ^ (random.random(line.shape) < 0.05)).astype(float), party.astype(float)


def friendships(random: Generator) -> Answered:
    """An adjacency matrix of four communities with uneven degrees, and five pairs that know nobody else."""
    community = np.repeat(np.arange(4), 400)
    activity = random.lognormal(0, 0.6, len(community))
    chance = np.outer(activity, activity) * np.where(community[:, None] == community, 0.015, 0.001)
    links = np.pad(np.triu(random.random(chance.shape) < chance, 1), (0, 10))
    links[np.arange(-10, 0, 2), np.arange(-9, 0, 2)] = True
    return (links | links.T).astype(float), np.concatenate([community, np.full(10, np.nan)])


def comb(teeth: int, noise: float, random: Generator) -> Answered:
    """A path of length 6 with side branches of length 0.7, in 12 columns. The answer is each row's branch."""
    tooth = np.repeat(np.arange(teeth + 1), [3000] + [250] * teeth)
    rows = np.zeros((len(tooth), 12))
    rows[:, 0] = tooth
    rows[:3000, 0] = np.linspace(0, 6, 3000)
    rows[np.arange(3000, len(tooth)), tooth[3000:]] = random.uniform(0, 0.7, 250 * teeth)
    return random.normal(rows, noise), tooth.astype(float)


def spiral(random: Generator) -> Answered:
    time = np.sort(random.uniform(1, 4, 5000))
    curve = time * np.exp(2j * np.pi * time)
    return random.normal(np.column_stack([curve.real, curve.imag]), 0.05), time


def path_and_side_group(random: Generator) -> Answered:
    time = np.concatenate([np.linspace(0, 10, 2000), np.full(60, np.nan)])
    rows = np.zeros((len(time), 10))
    rows[:2000, 0] = time[:2000]
    rows[2000:, :2] = 5, 3.5
    return random.normal(rows, 0.5), time


def fork(random: Generator) -> Answered:
    time = np.sort(random.uniform(0, 5, 3000))
    rows = np.zeros((len(time), 24))
    rows[:, 0] = time.clip(max=2)
    rows[np.arange(len(time)), random.choice([1, 2, 3], len(time), p=[0.7, 0.25, 0.05])] = time - rows[:, 0]
    return random.normal(rows, 0.1), time


def digits(_: Generator) -> Answered:
    images = load_digits()
    return images.data, images.target.astype(float)


class MissingDataError(Exception):
    """The folder DIFFMAP_DATA lacks a file."""


@cache
def public(name: str) -> pd.DataFrame:
    path = Path(os.environ.get("DIFFMAP_DATA", ".")) / name
    if not path.exists():
        raise MissingDataError(name)
    return pd.read_csv(path)


def coil_20(_: Generator) -> Answered:
    images = public("coil20_32x32.csv.gz")
    return images.filter(regex=r"^p\d").to_numpy(float), images["object"].to_numpy(float)


def salinas_a(_: Generator) -> Answered:
    pixels = public("salinasA.csv.gz")
    return pixels.filter(regex=r"^b\d").to_numpy(float), pixels["label"].replace(0, np.nan).to_numpy(float)


def salinas_a_labelled(random: Generator) -> Answered:
    rows, crop = salinas_a(random)
    return rows[~np.isnan(crop)], crop[~np.isnan(crop)]


def guo(_: Generator) -> Answered:
    """Mouse embryo cells from the two-cell stage on, without values above the detection limit."""
    cells = public("guo2010_qpcr_ct.csv")
    genes = cells.drop(columns=["cell", "num_cells"])
    kept = (cells["num_cells"] > 1) & (genes.max(axis=1) <= 28)
    return genes[kept].to_numpy(float), cells["num_cells"][kept].to_numpy(float)
