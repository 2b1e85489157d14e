"""Carry a study out: baselines, then batches of households, each run stored as it finishes."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from occusim.errors import InputError, OccusimError, listed
from occusim.study import tasks
from occusim.study.cases import SCENARIO_FILE, WEATHER_FILE, Inputs, reference_of
from occusim.study.design import MAX_RUNS, Study
from occusim.study.pool import Pool, Task
from occusim.study.results import read_result
from occusim.study.sampling import BATCH_SIZE
from occusim.study.store import BASELINE, Record, Store

_FIRST_LOOK_RUNS = 4 * BATCH_SIZE  # An interval from fewer is too unsure to stop on.


def _changes(stored: dict[str, Any], given: dict[str, Any]) -> list[str]:
    changed = [f"the setting {name}" for name, value in given["settings"].items() if stored["settings"][name] != value]
    changed += tasks.software_changes(stored["software"], given["software"])
    if len(stored["cases"]) != len(given["cases"]):
        return [*changed, "the number of designs, weather files or scenarios"]
    for old, new in zip(stored["cases"], given["cases"], strict=True):
        kinds = {WEATHER_FILE: f"the weather {new['weather']}", SCENARIO_FILE: f"the scenario {new['scenario']}"}
        files = [name for name, digest in new["files"].items() if old["files"].get(name) != digest]
        changed += [kinds.get(name, f"the file {name}") for name in files]
        changed += [f"the {name} of a case" for name in new if old[name] != new[name] and not files]
    return list(dict.fromkeys(changed))


def _record(result: Record | OccusimError) -> Record:
    return Record(error=str(result)) if isinstance(result, OccusimError) else result


def _check_setpoints(own: dict[str, float], other: dict[str, float], cause: str) -> None:
    if zones := [zone for zone, mean_c in own.items() if abs(mean_c - other.get(zone, mean_c)) > 0.01]:
        raise InputError(
            f"{cause} changes the heating set-point of {listed(zones)}, which the households' own habits replace. "
            "Give the scenario's homes `setpoints = false` to use the model's, or compare scenarios with "
            "other `setpoints`."
        )


class Runner:
    """Does whatever the store lacks. What it does never depends on the number of workers or on earlier stops."""

    def __init__(self, study: Study, cases: list[Inputs], store: Store, pool: Pool) -> None:
        if study.runs * len(cases) > MAX_RUNS:
            raise InputError(f"{study.runs:,} runs of {len(cases)} cases exceed the limit of {MAX_RUNS:,} in all.")
        self._study, self._cases, self._store, self._pool = study, cases, store, pool
        self._baselines: dict[int, Record] = {}
        self._tried = store.completed()

    def run(self, progress: Callable[[float], None]) -> None:
        study, store = self._study, self._store
        self._begin()
        self._run_baselines()
        self._check_comparable()
        first = study.runs if study.precision_pct is None else min(study.runs, _FIRST_LOOK_RUNS)
        households = max(first, store.fact("households") or 0)
        while households:
            store.set_fact("households", households)
            self._draw(households)
            self._run_households(households, progress)
            households = self._more_households(households)

    def _begin(self) -> None:
        study = self._study
        facts = {
            "settings": study.model_dump(mode="json", include={"seed", "sampling", "hourly"})
            | {"parameters": [[name, span.model_dump()] for name, span in study.sampled.items()]},
            "cases": [inputs.case.model_dump(mode="json") for inputs in self._cases],
            "software": self._software(),
        }
        if not any(household != BASELINE for _, household in self._tried):
            self._store.begin(facts, {key: data for inputs in self._cases for key, data in inputs.contents.items()})
            self._tried = set()
        elif changed := _changes({name: self._store.fact(name) for name in facts}, facts):
            raise InputError(
                f"That folder holds a study with other inputs. What differs: {listed(changed)}. "
                "Go back to those inputs to resume it, or name a new folder."
            )
        self._simulate = partial(tasks.simulate, hourly=study.hourly, software=self._store.fact("software"))
        self._store.set_fact("precision_pct", study.precision_pct)

    def _software(self) -> dict[str, str]:
        # One task for each worker, so that all start up at once.
        start_up = partial(tasks.start_up, inputs=self._cases[0])
        count = min(self._pool.width(), self._study.runs * len(self._cases))
        found = [result for _, result in self._pool.map((None, start_up) for _ in range(count))]
        for result in found:
            if isinstance(result, OccusimError):
                raise result
        return found[0]

    def _run_baselines(self) -> None:
        work = (
            (case, partial(self._simulate, inputs=inputs, seed=None, sampled={}))
            for case, inputs in enumerate(self._cases)
            if (case, BASELINE) not in self._tried
        )
        for case, result in self._pool.map(work):
            if isinstance(result, InputError):
                raise result
            self._store.add_run(case, BASELINE, _record(result))
        self._baselines = {case: record for case, household, record in self._store.records() if household == BASELINE}

    def _check_comparable(self) -> None:
        """Refuse designs whose savings would mean nothing."""
        cases = [inputs.case for inputs in self._cases]
        for number, own in self._baselines.items():
            other, design = self._baselines[reference_of(cases, number)], cases[number].design
            if own.dates and other.dates and [day[5:] for day in own.dates] != [day[5:] for day in other.dates]:
                raise InputError(
                    f"The design {design!r} has another run period than the first. Align them, or add --annual."
                )
            _check_setpoints(own.replaced_setpoints_c, other.replaced_setpoints_c, f"The design {design!r}")
        habitual = {
            cases[n].scenario: n
            for n in sorted(self._baselines, reverse=True)
            if self._baselines[n].replaced_setpoints_c
        }
        ends = (
            (
                n,
                partial(
                    tasks.replaced_setpoints,
                    inputs=self._cases[n],
                    sampled={k: v.at(share) for k, v in self._study.sampled.items()},
                ),
            )
            for n in habitual.values()
            for share in (0.0, 1.0)
            if self._study.sampled
        )
        for number, found in self._pool.map(ends):
            if not isinstance(found, OccusimError):  # The runs will report that.
                _check_setpoints(found, self._baselines[number].replaced_setpoints_c, "A sampled parameter")

    def _draw(self, households: int) -> None:
        study, drawn = self._study, self._store.batches()
        scenarios: dict[str, Inputs] = {}
        for case, inputs in enumerate(self._cases):
            if not self._baselines[case].error:
                scenarios.setdefault(inputs.case.scenario, inputs)
        settings: dict[str, Any] = {"seed": study.seed, "dimensions": len(study.sampled), "sampling": study.sampling}
        work = (
            (number, partial(tasks.draw_batch, scenarios=list(scenarios.values()), number=number, **settings))
            for number in range(math.ceil(households / BATCH_SIZE))
            if number not in drawn
        )
        for number, batch in self._pool.map(work):
            if isinstance(batch, OccusimError):
                raise batch
            self._store.add_batch(number, batch)

    def _work(self, households: int) -> Iterator[tuple[tuple[int, int], Task]]:
        """Batch by batch, so that an interrupted study is balanced; within one, case by case, to reuse each plan."""
        spans, batches = self._study.sampled, self._store.batches()
        for first in range(0, households, BATCH_SIZE):
            batch = batches[first // BATCH_SIZE]
            for case, inputs in enumerate(self._cases):
                shared = partial(self._simulate, inputs=inputs, baseline=self._baselines[case])
                for household, seed, shares in zip(range(first, households), batch.seeds, batch.shares, strict=False):
                    if (case, household) not in self._tried:
                        sampled = {name: spans[name].at(share) for name, share in zip(spans, shares, strict=True)}
                        yield (case, household), partial(shared, seed=seed, sampled=sampled)

    def _run_households(self, households: int, progress: Callable[[float], None]) -> None:
        done = sum(household != BASELINE for _, household in self._tried)
        for (case, household), result in self._pool.map(self._work(households)):
            self._store.add_run(case, household, _record(result))
            self._tried.add((case, household))
            done += 1
            progress(done / (households * len(self._cases)))

    def _more_households(self, households: int) -> int:
        """How many the stated precision seems to need, but at most twice as many as now; 0 to stop."""
        wanted = self._study.precision_pct
        if wanted is None or households >= self._study.runs:
            return 0
        shortfall = read_result(self._store).precision_pct / wanted
        if not shortfall > 1:
            return 0
        return min(BATCH_SIZE * math.ceil(households * min(shortfall**2, 2) / BATCH_SIZE), self._study.runs)
