"""From cleaned meters to ranked rules."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.learn.appliances.chance import DayShuffle
from occusim.learn.appliances.items import Items, make_items
from occusim.learn.appliances.meters import Meters
from occusim.learn.appliances.rules import RULE_COLUMNS, Itemsets, check_thresholds, rules_of, with_names
from occusim.models.appliances import ApplianceModel

_LEAST_GAIN = 1.05
_FEWEST_STEPS_SUGGESTED = 5
MAX_TESTED = 200_000


@dataclass(frozen=True)
class Settings:
    """With `alpha` 1, nothing is pruned or tested."""

    min_support: float
    min_confidence: float
    min_lift: float
    max_items: int
    split: str
    alpha: float = 0.05

    @classmethod
    def for_step(cls, step: pd.Timedelta, **given: Any) -> "Settings":
        """Daily data gets the paper's thresholds. By the hour, most appliances run in 3 to 21 % of the steps."""
        usual = cls(0.5, 0.8, 1.0, 3, "midpoint") if step >= pd.Timedelta(days=1) else cls(0.005, 0.1, 1.0, 3, "median")
        settings = replace(usual, **{name: value for name, value in given.items() if value is not None})
        check_thresholds(settings.min_support, settings.min_confidence, settings.max_items)
        if not 0 < settings.alpha <= 1:
            raise InputError(f"alpha must be above 0 and at most 1, got {settings.alpha}.")
        return settings


@dataclass(frozen=True)
class MinedRules:
    """`rules` are ranked by how many more steps they hold in than independence would give.

    `energy_kwh` is what the rule's appliances used in those steps. `items` says what each item means, and
    `lifts` has the lift of every pair. There is a `model` if the meters' own step shows their cycles.
    """

    rules: pd.DataFrame
    items: pd.DataFrame
    lifts: pd.DataFrame
    steps: int
    step: pd.Timedelta
    settings: Settings
    messages: list[str]
    model: ApplianceModel | None = None

    def summary(self) -> dict[str, Any]:
        rules = self.rules.astype(object).where(self.rules.notna(), None).to_dict("records")
        return {
            "rules": rules,
            "steps": self.steps,
            "step": self.step.isoformat(),
            "settings": vars(self.settings),
            "messages": self.messages,
        }


def pair_lifts(table: pd.DataFrame) -> pd.DataFrame:
    held = table.to_numpy(np.float32)
    together, shares = held.T @ held / len(held), np.maximum(held.mean(axis=0), 1e-12)
    return pd.DataFrame(together / np.outer(shares, shares), table.columns, table.columns)


def _search(items: Items, step: pd.Timedelta, settings: Settings) -> tuple[pd.DataFrame, int]:
    """The rules about appliances that are kept, and how many met the thresholds."""
    rules = rules_of(
        Itemsets(items.table, settings.min_support, settings.max_items), settings.min_confidence, settings.min_lift
    )
    loads = set(np.flatnonzero(items.about["kind"] == "load").tolist()) or set(range(len(items.about)))
    rules = rules.loc[np.array([loads.issuperset(side) for side in rules["conclusion"]], bool)]
    if settings.alpha == 1:
        return rules.assign(p_value=np.nan), len(rules)
    lean = rules[
        (rules["conclusion"].map(len) == 1) & ((rules["premise"].map(len) == 1) | (rules["gain"] >= _LEAST_GAIN))
    ]
    if len(lean) > MAX_TESTED:
        raise InputError(
            f"{len(lean):,} rules meet these thresholds, and {MAX_TESTED:,} can be tested. Raise "
            "--min-support or --min-confidence."
        )
    pairs = list(zip(lean["premise"], lean["conclusion"], strict=True))
    p_values = np.array(DayShuffle(items.table, step).p_values(pairs, settings.max_items, settings.alpha))
    return lean.assign(p_value=p_values).loc[p_values <= settings.alpha], len(rules)


def _rounded_down(share: float) -> str:
    scale = 10 ** (1 - math.floor(math.log10(share)))
    return f"{math.floor(share * scale) / scale:g}"


def _advice(items: Items, step: pd.Timedelta, settings: Settings, met: int) -> str:
    """Look for pairs with almost no thresholds, and name the strictest that keep the best of them."""
    loose = replace(
        settings,
        min_support=min(_FEWEST_STEPS_SUGGESTED / len(items.table), 1),
        min_confidence=0,
        min_lift=1,
        max_items=2,
    )
    found = _search(
        items, step, replace(loose, alpha=1 if settings.alpha == 1 else settings.alpha / (settings.max_items - 1))
    )[0]
    advice = "No pair of items goes together beyond chance, at any threshold."
    if by_chance := found.empty:
        found = _search(items, step, replace(loose, alpha=1))[0]
    if len(found):
        best = found.loc[(found["support"] * found["confidence"]).nlargest(3).index]
        options = (
            f"--min-support {_rounded_down(best['support'].min())} --min-confidence "
            f"{_rounded_down(best['confidence'].min())}"
        )
        options += " --min-lift 1" * (settings.min_lift > 1)
        advice = (
            f"{advice} To see some that may be chance: {options} --alpha 1"
            if by_chance
            else f"These would give some: {options}"
        )
    return f"No rule passes{f': {met:,} meet the thresholds, but are redundant or may be chance' * bool(met)}. {advice}"


def _described(rules: pd.DataFrame, items: Items, meters: Meters) -> pd.DataFrame:
    held, about = items.table.to_numpy().T, items.about
    watts = meters.loads.reindex(index=items.table.index, columns=about["column"]).fillna(0).to_numpy().T
    kwh, is_load = watts * (meters.step / pd.Timedelta(hours=1000)), (about["kind"] == "load").to_numpy()
    members = [
        sorted(premise + conclusion) for premise, conclusion in zip(rules["premise"], rules["conclusion"], strict=True)
    ]
    rules = rules.assign(
        energy_kwh=[float(kwh[each].sum(axis=0) @ held[each].all(axis=0)) for each in members],
        with_conditions=[not is_load[each].all() for each in members],
        leverage=rules["support"] * (1 - 1 / rules["lift"]),
    )
    ranked = rules.round({"leverage": 12}).sort_values(
        ["leverage", "confidence"], ascending=False, kind="stable", ignore_index=True
    )
    return with_names(ranked, list(about.index))[[*RULE_COLUMNS, "p_value", "energy_kwh", "with_conditions"]]


def mine_rules(meters: Meters, settings: Settings) -> MinedRules:
    """From meters that are already at the wanted step."""
    items = make_items(meters, settings.split)
    rules, met = _search(items, meters.step, settings)
    outcome = (
        f"{met:,} rules meet the thresholds, and {len(rules):,} of them are neither redundant nor likely to be chance."
    )
    outcome = f"{met:,} rules meet the thresholds. They are not pruned or tested." if settings.alpha == 1 else outcome
    messages = [
        *meters.messages,
        *items.messages,
        outcome if len(rules) else _advice(items, meters.step, settings, met),
    ]
    about = items.about.assign(share=items.table.mean())
    return MinedRules(
        _described(rules, items, meters),
        about,
        pair_lifts(items.table),
        len(items.table),
        meters.step,
        settings,
        messages,
    )
