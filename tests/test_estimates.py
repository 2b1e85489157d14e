"""The study's estimator, on synthetic households whose true mean is known."""

import numpy as np
import pytest
from scipy import stats

from occusim.study.estimates import Controls, estimate, variance_shares
from occusim.study.sampling import BATCH_SIZE, candidate_seeds, choose_batch


def synthetic_study(random, batches, response):
    values, expected = [], []
    for _ in range(batches):
        seeds = candidate_seeds(random, people=2)
        traits = {"first": random.normal(size=len(seeds)), "second": random.normal(size=len(seeds))}
        batch = choose_batch(random, seeds, {"": traits}, 0, "lhs")
        values.append(np.array(list(batch.traits[""].values())).T)
        expected.append(np.tile(list(batch.expected[""].values()), (BATCH_SIZE, 1)))
    x = np.vstack(values)
    controls = Controls(x, np.vstack(expected), np.repeat(range(batches), BATCH_SIZE), np.full(2, 32.0))
    return estimate(response(*x.T) + 0.2 * random.normal(size=len(x)), controls)


@pytest.mark.parametrize("batches", [1, 2, 4, 24])
@pytest.mark.parametrize(
    ("response", "true_mean"),
    [(lambda a, b: a + 0.5 * b, 0), (lambda a, b: np.exp(0.5 * a) + b, np.exp(0.125)), (lambda a, b: 0 * a, 0)],
    ids=["linear", "curved", "unrelated"],
)
def test_intervals_cover_the_true_mean(batches, response, true_mean):
    random = np.random.default_rng(batches)
    found = [synthetic_study(random, batches, response) for _ in range(200)]
    assert np.mean([each.low <= true_mean <= each.high for each in found]) >= 0.9
    assert stats.ttest_1samp([each.mean for each in found], true_mean).pvalue > 0.001


def test_without_controls_it_is_students_interval():
    y = np.array([3.0, 5, 4, 9, np.nan])
    found = estimate(y, Controls(np.empty((5, 0)), np.empty((5, 0)), np.zeros(5, int), np.empty(0)))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(y[:4], 0).confidence_interval())


def test_variance_shares_credit_an_action_only_with_its_own_part():
    habit, other, whim, noise, idle = np.random.default_rng(0).normal(size=(5, 20_000))
    action = habit + whim
    shares = variance_shares(
        habit + action + 2 * other + noise, {"habit": habit, "other": other}, {"action": action, "idle": idle}
    )
    assert shares == pytest.approx({"habit": 0.4, "other": 0.4, "action": 0.1, "idle": 0}, abs=0.015)
