"""Draw a batch of households. Batches are independent, and each run alone is a plain random draw."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occusim.occupants.calendar import Floats

BATCH_SIZE = 8
_SEEDS_BELOW = 2**31
_PEOPLE_SCREENED_PER_RUN, _MOST_CANDIDATES_PER_RUN = 64, 32


@dataclass(frozen=True)
class Batch:
    """`BATCH_SIZE` households: their seeds, and each sampled parameter's place in its range, from 0 to 1.

    `traits` has their values by scenario and trait; `expected` has the means over all the `candidates`.
    """

    seeds: list[int]
    shares: list[list[float]]
    traits: dict[str, dict[str, list[float]]]
    expected: dict[str, dict[str, float]]
    candidates: int


def candidate_seeds(random: np.random.Generator, people: int) -> NDArray[np.int64]:
    """Fewer for a building with many people, so that screening stays cheap beside simulating."""
    per_run = min(max(_PEOPLE_SCREENED_PER_RUN // max(people, 1), 1), _MOST_CANDIDATES_PER_RUN)
    return random.integers(_SEEDS_BELOW, size=BATCH_SIZE * per_run)


def _shares(random: np.random.Generator, dimensions: int, sampling: str) -> Floats:
    if not dimensions:
        return np.empty((BATCH_SIZE, 0))
    from scipy.stats import qmc

    sampler = (qmc.Sobol if sampling == "sobol" else qmc.LatinHypercube)(dimensions, seed=random)
    return random.permutation(sampler.random(BATCH_SIZE))


def choose_batch(
    random: np.random.Generator,
    seeds: NDArray[np.int64],
    traits: Mapping[str, Mapping[str, Floats]],
    dimensions: int,
    sampling: str,
) -> Batch:
    """Rank the candidates by the first trait that differs among them, and take one at random from each eighth."""
    varied = [values for named in traits.values() for values in named.values() if np.ptp(values) > 1e-9]
    strata = np.argsort(varied[0] if varied else seeds, kind="stable").reshape(BATCH_SIZE, -1)
    chosen = random.permutation(strata[np.arange(BATCH_SIZE), random.integers(strata.shape[1], size=BATCH_SIZE)])
    return Batch(
        seeds=seeds[chosen].tolist(),
        shares=_shares(random, dimensions, sampling).tolist(),
        traits={label: {name: v[chosen].tolist() for name, v in named.items()} for label, named in traits.items()},
        expected={label: {name: float(v.mean()) for name, v in named.items()} for label, named in traits.items()},
        candidates=len(seeds),
    )
