"""A study's stored runs as tables, and what they say."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus.results import ACTIONS
from occusim.errors import InputError, listed, suggestion
from occusim.models.schema import validated
from occusim.study.cases import Case, Inputs, reference_of
from occusim.study.design import Range
from occusim.study.estimates import Controls, Estimate, estimate, variance_shares
from occusim.study.sampling import BATCH_SIZE, Batch
from occusim.study.store import BASELINE, Store

TRAIT = "trait_"
LABELS = ["design", "weather", "scenario"]
_MOST_MESSAGES = 30


def run_id(case: int, household: int) -> str:
    return f"c{case + 1}-" + ("baseline" if household == BASELINE else f"h{household + 1}")


def parse_run_id(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"c(\d{1,9})-h(\d{1,9})", text.strip().casefold())):
        raise InputError(
            f"{text!r} is not the id of a household's run, such as c1-h17. The column `run` of runs.parquet has "
            "them. Every replay includes its baseline."
        )
    return int(match[1]) - 1, int(match[2]) - 1


@dataclass(frozen=True)
class StudyResult:
    """`runs` has a row for each run with occupants, failed ones too; `baselines` has one for each case.

    Cases are numbered from 1, as in the column `case`.
    """

    runs: pd.DataFrame
    baselines: pd.DataFrame
    cases: list[Case]
    sampled: dict[str, Range]
    messages: list[str]
    record: dict[str, Any]
    batches: dict[int, Batch] = field(repr=False)
    folder: Path | None = None

    @cached_property
    def completed(self) -> int:
        return int((self.runs["error"] == "").sum())

    @property
    def failed(self) -> int:
        return len(self.runs) - self.completed

    @cached_property
    def _by_case(self) -> dict[Any, pd.DataFrame]:
        return {case: rows.set_index("household") for case, rows in self.runs.groupby("case")}

    def of_case(self, case: int) -> pd.DataFrame:
        """The case's rows, by household."""
        if case not in range(1, len(self.cases) + 1):
            raise InputError(f"The study has cases 1 to {len(self.cases)}, not {case!r}.")
        return self._by_case.get(case, self.runs.iloc[:0])

    def reference(self, case: int) -> int:
        """The first case with the same weather and scenario."""
        return reference_of(self.cases, case - 1) + 1

    def _controls(self, case: int, households: pd.Index) -> Controls:
        scenario, number = self.cases[case - 1].scenario, (households.to_numpy(int) - 1) // BATCH_SIZE
        batches = [self.batches[batch] for batch in range(number.max(initial=0) + 1)]
        names = [name for name in batches[0].traits.get(scenario, ()) if all(scenario in b.traits for b in batches)]
        traits = [np.concatenate([batch.traits[scenario][name] for batch in batches]) for name in names]
        means = [np.repeat([batch.expected[scenario][name] for batch in batches], BATCH_SIZE) for name in names]
        centred = np.concatenate([batch.shares for batch in batches]) - 0.5
        exact = np.hstack([centred, centred**2 - 1 / 12])
        values, expected = np.column_stack([exact, *traits]), np.column_stack([0 * exact, *means])
        candidates = np.array([np.inf] * exact.shape[1] + [batches[0].candidates / BATCH_SIZE] * len(names))
        rows = households.to_numpy(int) - 1
        return Controls(values[rows], expected[rows], number, candidates)

    def estimate(self, values: pd.Series, case: int = 1) -> Estimate:
        """The mean of any quantity that is given by household."""
        return estimate(values.to_numpy(float), self._controls(case, values.index))

    def values(self, case: int = 1, column: str = "heating_kwh") -> pd.Series:
        """A column of `runs`, by household. Failed runs have NaN."""
        rows, numbers = self.of_case(case), self.runs.select_dtypes("number").columns
        if self.completed and column not in numbers:
            raise InputError(f"The runs have no column of numbers {column!r}. {suggestion(str(column), numbers)}")
        return rows[column] if column in rows else pd.Series(np.nan, rows.index)

    def mean(self, case: int = 1, column: str = "heating_kwh") -> Estimate:
        """The mean of a column over all possible occupants, with its 95 % interval."""
        return self.estimate(self.values(case, column), case)

    def savings(self, case: int, column: str = "heating_kwh") -> pd.Series:
        """What each household uses in the reference design, less what it uses in this one."""
        own = self.values(case, column)
        return (self.values(self.reference(case), column) - own).dropna()

    def saving(self, case: int, column: str = "heating_kwh") -> Estimate:
        """The mean of `savings`, with its 95 % interval."""
        return self.estimate(self.savings(case, column), case)

    def variance_shares(self, case: int = 1, column: str = "heating_kwh") -> dict[str, float]:
        """The share of the variance between households due to each trait, sampled parameter and action."""
        rows = self.of_case(case).query("error == ''").dropna(axis=1)
        causes = [name for name in rows if str(name).startswith(TRAIT) or name in self.sampled]
        named = (
            {str(name): rows[name].to_numpy(float) for name in names if name in rows} for names in (causes, ACTIONS)
        )
        return variance_shares(self.values(case, column)[rows.index].to_numpy(float), *named) if len(rows) else {}

    @property
    def precision_pct(self) -> float:
        """The widest half-interval on heating, as a share of its mean."""
        means = (self.mean(case=case) for case in range(1, len(self.cases) + 1))
        return max((100 * (each.high / each.mean - 1) for each in means if each.mean > 0), default=math.nan)

    def _case_summary(self, case: int) -> dict[str, Any]:
        rows, baseline = self.of_case(case), self.baselines.iloc[case - 1].get("heating_kwh", math.nan)
        failed = int((rows["error"] != "").sum())
        summary = {"case": case, **self.cases[case - 1].labels, "completed": len(rows) - failed, "failed": failed}
        summary |= {"heating_kwh": self.mean(case=case).summary()}
        summary |= {"baseline_heating_kwh": None if math.isnan(baseline) else float(baseline)}
        return summary | ({"saving_kwh": self.saving(case).summary()} if self.reference(case) != case else {})

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON. The heating at the top is that of case 1."""
        cases = [self._case_summary(case) for case in range(1, len(self.cases) + 1)]
        paths = {"table": "runs.parquet", "report": "report.html"}
        return {
            "completed": self.completed,
            "failed": self.failed,
            "heating_kwh": cases[0]["heating_kwh"],
            "cases": cases,
            "messages": self.messages,
            **{name: self.folder and str(self.folder / file) for name, file in paths.items()},
        } | self.record


def stored_cases(store: Store) -> list[Case]:
    if not store.fact("cases") or not store.batches():
        raise InputError("That study has no runs yet. Run it first.")
    return [validated(Case, case, "A case of the study") for case in store.fact("cases")]


def stored_inputs(store: Store, case: Case) -> Inputs:
    return Inputs(case, {digest: store.content(digest) for digest in case.files.values()})


def stored_ranges(store: Store) -> dict[str, Range]:
    return {name: Range(**span) for name, span in store.fact("settings")["parameters"]}


def _inputs(batch: Batch, place: int, case: Case, sampled: dict[str, Range]) -> Iterator[tuple[str, Any]]:
    yield "seed", batch.seeds[place]
    yield from ((name, sampled[name].at(share)) for name, share in zip(sampled, batch.shares[place], strict=True))
    yield from case.values.items()
    yield from ((TRAIT + name, values[place]) for name, values in batch.traits.get(case.scenario, {}).items())


def _table(rows: list[dict[str, Any]], cases: list[Case]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=None if rows else ["run", "case", *LABELS, "household", "error"])
    worded = {name for case in cases for name, value in case.values.items() if isinstance(value, str)}
    return table.astype({name: "string" for name in worded if name in table})


def _without_effect(cases: list[Case], baselines: list[dict[str, Any]]) -> list[str]:
    energies = {row["case"] - 1: [v for name, v in row.items() if name.endswith("_kwh")] for row in baselines}
    idle = {
        cases[case].design: None
        for case, own in energies.items()
        if own and (other := reference_of(cases, case)) != case and own == energies.get(other)
    }
    return [f"With fixed schedules, these designs change no energy use: {listed(list(idle), 8)}."] * bool(idle)


def read_result(store: Store, folder: Path | None = None) -> StudyResult:
    cases, sampled, batches = stored_cases(store), stored_ranges(store), store.batches()
    runs, baselines, notes, faults = [], [], dict[str, None](), Counter[str]()
    for case, household, record in store.records():
        row = {"run": run_id(case, household), "case": case + 1, **cases[case].labels}
        if household == BASELINE:
            baselines.append(row | {"error": record.error} | record.outputs)
            failure = [f"The baseline of case {case + 1} failed: {record.error}"] * bool(record.error)
            notes |= dict.fromkeys(record.messages + failure)
            continue
        number, place = divmod(household, BATCH_SIZE)
        inputs = dict(_inputs(batches[number], place, cases[case], sampled))
        runs.append(row | {"household": household + 1, "batch": number + 1, **inputs, "error": record.error})
        runs[-1] |= record.outputs
        faults.update(record.messages + [f"Failed, and left out of the estimates: {record.error}"] * bool(record.error))
    common = sorted(faults.items(), key=lambda item: (not item[0].startswith("Failed"), -item[1]))[:_MOST_MESSAGES]
    messages = [*notes, *(f"In {count} of {len(runs)} runs: {text}" for text, count in common)]
    messages += _without_effect(cases, baselines)
    facts = {"seed": store.fact("settings")["seed"], "versions": store.fact("software")}
    result = StudyResult(_table(runs, cases), pd.DataFrame(baselines), cases, sampled, messages, facts, batches, folder)
    if (wanted := store.fact("precision_pct")) is not None:
        reached = "reached" if result.precision_pct <= wanted else "not reached; allow more runs"
        messages.append(
            f"Mean heating is known to ±{result.precision_pct:.2g} %. The aim of ±{wanted:g} % is {reached}."
        )
    return result
