"""Stochastic, reactive occupants for EnergyPlus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from occusim.energyplus.bundled import bundled_model as bundled_model
    from occusim.energyplus.bundled import bundled_weather as bundled_weather
    from occusim.energyplus.bundled import template_path as template_path
    from occusim.energyplus.jobs import Controller as Controller
    from occusim.energyplus.results import RunResult as RunResult
    from occusim.energyplus.templates import KoreanHouse as KoreanHouse
    from occusim.energyplus.templates import write_template as write_template
    from occusim.errors import InputError as InputError
    from occusim.errors import OccusimError as OccusimError
    from occusim.errors import SimulationError as SimulationError
    from occusim.exporting import FmuResult as FmuResult
    from occusim.exporting import attach_fmu as attach_fmu
    from occusim.exporting import export_fmu as export_fmu
    from occusim.inspection import inspect as inspect
    from occusim.learn.appliances.rules import association_rules as association_rules
    from occusim.learn.behaviour import BehaviourFit as BehaviourFit
    from occusim.learn.presence import PresenceFit as PresenceFit
    from occusim.mining import generate_appliances as generate_appliances
    from occusim.mining import mine as mine
    from occusim.models import comfort as comfort
    from occusim.models.appliances import ApplianceModel as ApplianceModel
    from occusim.models.comfort_model import ComfortModel as ComfortModel
    from occusim.models.comfort_model import shipped_comfort_model as shipped_comfort_model
    from occusim.models.importing import import_model as import_model
    from occusim.models.model import Model as Model
    from occusim.models.presence import PresenceModel as PresenceModel
    from occusim.models.published import library as library
    from occusim.models.published import published_model as published_model
    from occusim.models.published import published_models as published_models
    from occusim.models.time_use import load_time_use as load_time_use
    from occusim.occupants.scenario import AsModelled as AsModelled
    from occusim.occupants.scenario import Comfort as Comfort
    from occusim.occupants.scenario import Fmu as Fmu
    from occusim.occupants.scenario import Home as Home
    from occusim.occupants.scenario import Office as Office
    from occusim.occupants.scenario import Scenario as Scenario
    from occusim.population import Households as Households
    from occusim.predicting import load_surrogate as load_surrogate
    from occusim.predicting import predict_heating as predict_heating
    from occusim.report.schedules import ScheduleResult as ScheduleResult
    from occusim.scheduling import add_schedules as add_schedules
    from occusim.sensing import read_thermal_images as read_thermal_images
    from occusim.simulation import run as run
    from occusim.study.design import Range as Range
    from occusim.study.design import Study as Study
    from occusim.study.results import StudyResult as StudyResult
    from occusim.studying import load_study as load_study
    from occusim.studying import replay_run as replay_run
    from occusim.studying import run_study as run_study
    from occusim.surrogate.climate import Climate as Climate
    from occusim.surrogate.prediction import Prediction as Prediction
    from occusim.surrogate_training import build_surrogate as build_surrogate
    from occusim.surrogate_training import fit_building_table as fit_building_table
    from occusim.surrogate_training import train_surrogate as train_surrogate
    from occusim.surrogate_training import validate_surrogate as validate_surrogate
    from occusim.survey.votes import Survey as Survey
    from occusim.tables import read_table as read_table
    from occusim.tables.align import align as align
    from occusim.training import train_behaviour as train_behaviour
    from occusim.training import train_comfort as train_comfort
    from occusim.training import train_presence as train_presence
    from occusim.validating import validate as validate
    from occusim.validation.metrics import guideline14 as guideline14
    from occusim.validation.pairing import Validation as Validation

# Names load on first use, so that the command line and the workers start quickly.
_MODULES = {
    "energyplus.jobs": "Controller",
    "energyplus.results": "RunResult",
    "energyplus.bundled": "bundled_model bundled_weather template_path",
    "energyplus.templates": "KoreanHouse write_template",
    "errors": "InputError OccusimError SimulationError",
    "exporting": "FmuResult attach_fmu export_fmu",
    "inspection": "inspect",
    "models.model": "Model",
    "models.published": "library published_model published_models",
    "occupants.scenario": "AsModelled Comfort Fmu Home Office Scenario",
    "simulation": "run",
    "models.presence": "PresenceModel",
    "models.time_use": "load_time_use",
    "population": "Households",
    "report.schedules": "ScheduleResult",
    "scheduling": "add_schedules",
    "tables": "read_table",
    "tables.align": "align",
    "training": "train_behaviour train_comfort train_presence",
    "learn.behaviour": "BehaviourFit",
    "models.importing": "import_model",
    "learn.presence": "PresenceFit",
    "study.design": "Range Study",
    "study.results": "StudyResult",
    "studying": "load_study replay_run run_study",
    "predicting": "load_surrogate predict_heating",
    "surrogate.climate": "Climate",
    "surrogate.prediction": "Prediction",
    "surrogate_training": "build_surrogate fit_building_table train_surrogate validate_surrogate",
    "validating": "validate",
    "validation.metrics": "guideline14",
    "validation.pairing": "Validation",
    "sensing": "read_thermal_images",
    "survey.votes": "Survey",
    "models.comfort_model": "ComfortModel shipped_comfort_model",
    "mining": "generate_appliances mine",
    "learn.appliances.rules": "association_rules",
    "models.appliances": "ApplianceModel",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted([*_MODULE_OF, "comfort"])


def __getattr__(name: str) -> Any:
    if name == "comfort":
        return import_module("occusim.models.comfort")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'occusim' has no attribute {name!r}")
    return getattr(import_module(f"occusim.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
