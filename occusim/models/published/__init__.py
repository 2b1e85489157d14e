"""The library of published models. Their coefficients are second-hand: see each one's `verification`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from occusim.errors import InputError, suggestion
from occusim.models.appliances import shipped_appliance_model
from occusim.models.comfort_model import shipped_comfort_model
from occusim.models.model import Model
from occusim.models.presence import Page, PresenceModel
from occusim.models.published import daylight, presence, temperature, windows
from occusim.models.published.rules import ONE_SOURCE
from occusim.models.published.temperature import DUTCH_HABITS as DUTCH_HABITS
from occusim.models.schema import Provenance

Found = TypeVar("Found")


@cache
def published_models() -> dict[str, Model]:
    """Every published action model, by name."""
    return {model.name: model for subject in (windows, temperature, daylight) for model in subject.models()}


@cache
def trained_models() -> dict[str, Model]:
    """The models that we trained on public data. A script in `scripts/` rebuilds each."""
    return {path.stem: Model.load(path) for path in sorted(Path(__file__).parent.glob("*.json"))}


@cache
def _presence_models() -> dict[str, PresenceModel]:
    return {model.name: model for model in presence.models()}


def _named(name: str, models: dict[str, Found], what: str) -> Found:
    if name.casefold() not in models:
        raise InputError(f"There is no {what} {name!r}. {suggestion(name, models)}")
    return models[name.casefold()]


def published_model(name: str) -> Model:
    """The published action model called `name`, or one that we trained."""
    return _named(name, published_models() | trained_models(), "published model")


def published_presence(name: str) -> PresenceModel:
    """The published presence model called `name`."""
    return _named(name, _presence_models(), "presence model or folder")


@dataclass(frozen=True)
class Listing:
    """One entry of the library. `use` is how a scenario names it; `step_min` is None where there is no step."""

    name: str
    subject: str
    kinds: list[str]
    step_min: float | None
    use: str
    provenance: Provenance
    unsafe_because: str = ""


def _built_in() -> list[Listing]:
    def source(citation: str, population: str, *ours: str) -> Provenance:
        return Provenance(citation=citation, population=population, verification=ONE_SOURCE, assumptions=ours)

    habits = source("Leidelmeijer and van Grieken 2005", "Dutch homes", "The shares are scaled to add up to 1.")
    bulbs = source(
        "Richardson et al. 2009, Energy and Buildings 41:781",
        "UK homes",
        "A room has 8 bulbs, whose weights are evenly spaced quantiles of the exponential distribution.",
    )
    time_use = source(
        "Richardson, Thomson and Infield 2008, Energy and Buildings 40:1560",
        "The UK time-use survey. The matrices are under the GPL, so you supply them",
    )
    clothing = source("Schiavon and Lee 2013, Building and Environment 59:250", "Mechanically conditioned buildings")
    comfort, metered = shipped_comfort_model(), shipped_appliance_model()
    return [
        Listing("leidelmeijer-2005", "setpoints", ["habit"], None, 'setpoints = "leidelmeijer-2005"', habits),
        Listing("richardson-2009-lights", "lights", ["transition", "duration"], 1, 'lights = "daylight"', bulbs),
        Listing("richardson-2008", "presence", ["chains"], 10, 'presence = "FOLDER"', time_use),
        Listing(comfort.name, "comfort", ["pooled"], None, "comfort = true", comfort.provenance),
        Listing(metered.name, "appliances", ["cycles"], None, f'appliances = "{metered.name}"', metered.provenance),
        Listing("schiavon-2013-clothing", "clothing", ["daily"], 1440, "the inputs clothing and pmv", clothing),
    ]


def library() -> list[Listing]:
    """Everything that occusim takes from the literature, or ships trained."""
    listings = []
    for model in (published_models() | trained_models()).values():
        kinds = list(dict.fromkeys(rule.kind for rule in model.rules))
        step_min = next((rule.step_min for rule in model.rules if rule.kind == "transition"), None)
        use = "" if model.unsafe_because else f'{model.device} = "{model.name}"'
        listings.append(
            Listing(model.name, model.device, list(kinds), step_min, use, model.provenance, model.unsafe_because)
        )
    for name, found in _presence_models().items():
        step_min = found.process.step_min if isinstance(found.process, Page) else None
        listings.append(
            Listing(name, "presence", [found.process.type], step_min, f'presence = "{name}"', found.provenance)
        )
    return sorted(listings + _built_in(), key=lambda listing: listing.subject)
