"""Fit a Markov chain to a presence log, and score it on days that it never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.errors import InputError
from occusim.kernel.layout import Presence
from occusim.learn.presence_log import Days
from occusim.models.presence import Chain, Chains, DayChain, PresenceModel
from occusim.models.schema import Provenance
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import add_room
from occusim.occupants.households import chain_settings
from occusim.occupants.plan import PlanWriter

MOST_STATES = 8
HELD_OUT_SHARE = 0.3
LEAST_DAYS = 3
# Transitions are pooled over neighbouring times of day, with the width that predicts left-out days best.
SMOOTHING_MIN = (5, 10, 20, 40, 80)
# A state seldom seen at some hour borrows this many observations from a four times wider window.
PRIOR_WEIGHT = 0.1
_GENERATED_WEEKS = 100
MEASURES = ("first_arrival_min", "last_departure_min", "spell_min", "profile_people")


def _levels(counts: Floats) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each step's state (-1 in a gap), and each state's head count. Large counts share states."""
    occupied = counts[counts > 0]
    edges = np.unique(occupied)
    if len(edges) >= MOST_STATES:
        # Shares of people rather than of time, so that rare crowds get states of their own.
        ordered = np.sort(occupied)
        weight = np.cumsum(np.sqrt(ordered))
        edges = np.unique(ordered[np.searchsorted(weight, np.arange(MOST_STATES - 1) / (MOST_STATES - 1) * weight[-1])])
    states = np.where(np.isnan(counts), -1, np.searchsorted(edges, counts, side="right"))
    return states, np.array([0] + [round(counts[states == state + 1].mean()) for state in range(len(edges))])


def _transitions(states: NDArray[np.int64], size: int) -> Floats:
    """Counts by [day, step entered, from, to]. At midnight, a day is taken to follow one like itself."""
    before = np.roll(states, 1, axis=1)
    day, step = np.nonzero((states >= 0) & (before >= 0))
    counts = np.zeros((*states.shape, size, size))
    counts[day, step, before[day, step], states[day, step]] = 1
    return counts


def _smoothed(counts: Floats, width_steps: float) -> Floats:
    steps = np.arange(len(counts))
    distance = np.abs(steps[:, None] - steps)
    weights = np.exp(-0.5 * (np.minimum(distance, len(counts) - distance) / width_steps) ** 2)
    return np.asarray(np.tensordot(weights * (weights > 1e-3), counts, 1))


def _matrices(own: Floats, overall: Floats, width_steps: float) -> Floats:
    """Chances by [step, from, to], from one day type's counts, backed by wider windows and then all days."""
    size = own.shape[1]
    fallback = overall.sum(axis=0) + 1e-3 * np.eye(size)[np.maximum(np.arange(size) - 1, 0)]
    chances = fallback / fallback.sum(axis=1, keepdims=True)
    for width in (4 * width_steps, width_steps):
        pooled = _smoothed(own, width) + PRIOR_WEIGHT * chances
        chances = pooled / pooled.sum(axis=2, keepdims=True)
    return np.asarray(chances)


def _best_widths(transitions: Floats, day_off: NDArray[np.bool_], step_min: int) -> tuple[float, float]:
    """For an empty room and for an occupied one: arrivals may be punctual and departures not, or the reverse."""
    folds, widths = np.arange(len(transitions)) % 5, np.array(SMOOTHING_MIN) / step_min
    likelihoods = np.zeros((len(widths), transitions.shape[2]))
    for fold, off in sorted(set(zip(folds.tolist(), day_off.tolist(), strict=True))):
        rest, alike = folds != fold, day_off == off
        own, overall, unseen = (transitions[days].sum(axis=0) for days in (rest & alike, rest, ~rest & alike))
        likelihoods += [(unseen * np.log(_matrices(own, overall, width) + 1e-6)).sum(axis=(0, 2)) for width in widths]
    return widths[likelihoods[:, 0].argmax()], widths[likelihoods[:, 1:].sum(axis=1).argmax()]


def fit_chain(days: Days) -> Chains:
    """A chain for working days and one for days off. A log with no day of one type stays empty on those."""
    states, counts = _levels(days.counts)
    transitions = _transitions(states, len(counts))
    widths = _best_widths(transitions, days.day_off, days.step_min)
    chains = []
    for alike in (~days.day_off, days.day_off):
        empty, occupied = (_matrices(transitions[alike].sum(axis=0), transitions.sum(axis=0), w) for w in widths)
        matrices = np.concatenate([empty[:, :1], occupied[:, 1:]], axis=1)
        if not alike.any():
            matrices = np.broadcast_to(np.eye(len(counts))[0], matrices.shape)
        start = np.bincount(states[alike, 0][states[alike, 0] >= 0], minlength=len(counts)) + 1e-3 * (counts == 0)
        chains.append(DayChain(start=(start / start.sum()).round(6).tolist(), matrices=matrices.round(6).tolist()))
    chain = Chain(counts=counts.tolist(), working_day=chains[0], day_off=chains[1])
    return Chains.model_validate({"step_min": days.step_min, "chains": [chain]})


def generate(chains: Chains, seed: int = 0, weeks: int = _GENERATED_WEEKS) -> Days:
    """Days from the kernel."""
    calendar = Calendar.regular(days=7 * weeks, steps_per_hour=60 // chains.step_min)
    writer, size = PlanWriter(calendar), max(chains.sizes)
    row = writer.zone(Zone("room"), "office")
    people = {"first_person": writer.people(np.arange(size)), "persons": size}
    room = {"first_room": add_room(writer, row, {}), "rooms": 1}
    writer.rows.add("group", presence=Presence.CHAIN, settings=chain_settings(writer, chains), **people, **room)
    plan = writer.finish()
    return Days(
        plan.simulate(seed)[0][:, plan.column("room", "people")].reshape(7 * weeks, -1).round(), calendar.day_off
    )


def independent_draws(days: Days, seed: int = 0, count: int = 5 * _GENERATED_WEEKS) -> Days:
    """The usual alternative: every step drawn afresh from what was seen at that time, on that type of day."""
    random, parts = np.random.default_rng(seed), []
    for alike in (days.counts[~days.day_off], days.counts[days.day_off]):
        seen = [column[~np.isnan(column)] for column in alike.T]
        parts.append(np.column_stack([random.choice(values if len(values) else [0.0], count) for values in seen]))
    return Days(np.vstack(parts), np.repeat([False, True], count))


def like(generated: Days, observed: Days) -> Days:
    """Generated days in the same mix of working days and days off as those observed."""
    pools = [np.flatnonzero(generated.day_off == off) for off in (False, True)]
    wanted = [int((observed.day_off == off).sum()) for off in (False, True)]
    times = min(len(pool) / count for pool, count in zip(pools, wanted, strict=True) if count)
    chosen = np.concatenate([pool[: round(times * count)] for pool, count in zip(pools, wanted, strict=True)])
    return Days(generated.counts[chosen], generated.day_off[chosen])


def describe(days: Days) -> dict[str, Floats]:
    """Each occupied day's first arrival and last departure, every spell of presence, and the mean profile."""
    present = days.counts > 0
    used = present[present.any(axis=1)]
    edges = np.diff(np.pad(used, ((0, 0), (1, 1))).astype(int))
    spells = np.nonzero(edges == -1)[1] - np.nonzero(edges == 1)[1]
    minutes = (used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1), spells)
    return dict(
        zip(MEASURES, (*(1.0 * days.step_min * x for x in minutes), np.nanmean(days.counts, axis=0)), strict=True)
    )


def errors(observed: dict[str, Floats], generated: dict[str, Floats]) -> dict[str, float]:
    """The mean gap between the quantiles of each distribution (Wasserstein), and the profile's RMS error."""
    levels, found = (np.arange(1000) + 0.5) / 1000, {}
    for name in MEASURES[:-1]:
        if len(observed[name]) and len(generated[name]):
            ours, theirs = (np.quantile(days[name], levels, method="inverted_cdf") for days in (generated, observed))
            found[name] = float(np.abs(ours - theirs).mean())
    return found | {"profile_people": float(np.sqrt(np.mean((observed[MEASURES[-1]] - generated[MEASURES[-1]]) ** 2)))}


@dataclass(frozen=True)
class PresenceFit:
    """The model, fitted on every day. `scores` are errors on the last whole days, of a fit without them."""

    model: PresenceModel
    scores: pd.DataFrame
    descriptions: dict[str, dict[str, Floats]]
    training_days: int
    held_out_days: int
    messages: list[str]


def fit_days(days: Days, name: str) -> PresenceFit:
    whole = np.asarray(~np.isnan(days.counts).any(axis=1))
    if whole.sum() < LEAST_DAYS:
        raise InputError(
            f"The log covers {whole.sum()} whole days, and {LEAST_DAYS} are needed. "
            "If it records only changes, say so with --on-change (on_change= in Python)."
        )
    split = np.flatnonzero(whole)[-max(round(HELD_OUT_SHARE * whole.sum()), 1)]
    training, held_out = days[:split], days[split:][whole[split:]]
    if not np.nanmax(training.counts) > 0:
        raise InputError(
            "Nobody is ever present in the log, or in the days before the held-out ones. Is the column right?"
        )
    candidates = {"Fitted model": generate(fit_chain(training)), "Independent draws": independent_draws(training)}
    descriptions = {"Held-out days": describe(held_out)} | {
        label: describe(like(found, held_out)) for label, found in candidates.items()
    }
    scores = pd.DataFrame({label: errors(descriptions["Held-out days"], descriptions[label]) for label in candidates})
    messages = [
        f"The log has no {kind}, so the model is empty on those."
        for kind, off in (("working days", False), ("days off", True))
        if off not in days.day_off
    ]
    source = Provenance(citation="Fitted to the user's log", population=f"{len(days)} days of {name}")
    own_scores: Any = scores["Fitted model"].to_dict()
    model = PresenceModel(name=name, process=fit_chain(days), provenance=source, scores=own_scores)
    return PresenceFit(model, scores, descriptions, len(training), len(held_out), messages)
