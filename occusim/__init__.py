"""Stochastic, reactive occupants for EnergyPlus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from occusim.energyplus.jobs import Controller as Controller
    from occusim.energyplus.results import RunResult as RunResult
    from occusim.energyplus.templates import KoreanHouse as KoreanHouse
    from occusim.energyplus.templates import bundled_weather as bundled_weather
    from occusim.energyplus.templates import template_path as template_path
    from occusim.energyplus.templates import write_template as write_template
    from occusim.errors import InputError as InputError
    from occusim.errors import OccusimError as OccusimError
    from occusim.errors import SimulationError as SimulationError
    from occusim.inspection import inspect as inspect
    from occusim.models.model import Model as Model
    from occusim.models.published import published_model as published_model
    from occusim.models.published import published_models as published_models
    from occusim.occupants.scenario import AsModelled as AsModelled
    from occusim.occupants.scenario import Home as Home
    from occusim.occupants.scenario import Office as Office
    from occusim.occupants.scenario import Scenario as Scenario
    from occusim.simulation import run as run

# Names load on first use, so that the command line and the workers start quickly.
_MODULES = {
    "energyplus.jobs": "Controller",
    "energyplus.results": "RunResult",
    "energyplus.templates": "KoreanHouse bundled_weather template_path write_template",
    "errors": "InputError OccusimError SimulationError",
    "inspection": "inspect",
    "models.model": "Model",
    "models.published": "published_model published_models",
    "occupants.scenario": "AsModelled Home Office Scenario",
    "simulation": "run",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'occusim' has no attribute {name!r}")
    return getattr(import_module(f"occusim.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
