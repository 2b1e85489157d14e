"""An appliance model: when a metered household's appliances start, and how they run. Stored as one JSON file."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from occusim.kernel.layout import PHASES
from occusim.models.schema import Schema, Shareable

SHIPPED = "refit-house-20"
MOST_FACTOR = 20.0
Factor = Annotated[float, Field(ge=1 / MOST_FACTOR**2, le=MOST_FACTOR**2)]
Watts = Annotated[float, Field(ge=0, le=1e6)]
Day = Annotated[tuple[Annotated[float, Field(ge=0, le=600)], ...], Field(min_length=24, max_length=24)]
# The standard end uses that an appliance of such a name replaces.
_END_USES = {
    "dishwasher": "dish",
    "clothes_dryer": "(?<!hair)(?<!hair )dr[yi]er|tumble",
    "clothes_washer": "wash",
    "television": r"(?<![a-z])tv|televi",
    "refrigerator": "fridge|refrig",
    "cooking": "cooker|oven|hob|stove|range",
}


class Cold(Schema):
    """Starts are multiplied by `factor` after a day whose outdoor mean was under `below_c`, and else by `otherwise`."""

    below_c: float
    factor: Factor
    otherwise: Factor


class Cycle(Schema):
    """`watts` are the means of its equal phases."""

    minutes: float = Field(ge=0.1, le=1e6)
    watts: tuple[Watts, ...] = Field(min_length=PHASES, max_length=PHASES)


class Appliance(Schema):
    """`starts_per_h` is by hour on the clock, for working days and then days off, while the appliance is idle.

    It is multiplied by `after` for each appliance that is running or started within the last hour.
    Each of the equally likely `cycles` is stretched by the `stretch` of the hour in which it starts.
    `mean_w` is the metered mean.
    """

    starts_per_h: tuple[Day, Day]
    cycles: tuple[Cycle, ...] = Field(min_length=1, max_length=1000)
    stretch: tuple[Annotated[float, Field(ge=0.1, le=10)], ...] = Field((1.0,) * 24, min_length=24, max_length=24)
    standby_w: Watts = 0.0
    mean_w: Watts
    after: dict[str, Factor] = Field(default_factory=dict, max_length=8)
    cold: Cold | None = None


class ApplianceModel(Shareable):
    """Appliances by name."""

    format: Literal["occusim-appliances"] = "occusim-appliances"
    appliances: dict[str, Appliance] = Field(min_length=1, max_length=200)

    @model_validator(mode="after")
    def _causes_exist(self) -> Self:
        for name in {cause for each in self.appliances.values() for cause in each.after} - self.appliances.keys():
            raise ValueError(f"an appliance depends on {name!r}, which the model lacks")
        return self

    @property
    def end_uses(self) -> dict[str, str]:
        """For each appliance, the standard end use that it replaces, or "" if it comes on top of them."""
        return {
            name: next(
                (
                    use
                    for use, pattern in _END_USES.items()
                    if re.search(pattern, name.casefold()) and "micro" not in name.casefold()
                ),
                "",
            )
            for name in self.appliances
        }


def shipped_appliance_model() -> ApplianceModel:
    return ApplianceModel.load(Path(__file__).with_name(f"{SHIPPED}.json"))
