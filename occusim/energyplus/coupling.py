"""A model with a scenario's occupants wired in, ready to run for any seed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from occusim.energyplus import results
from occusim.energyplus.document import ModelFile
from occusim.energyplus.edits import without_occupants
from occusim.energyplus.engine import Simulator
from occusim.energyplus.error_file import headline, severe_messages
from occusim.energyplus.jobs import Controller, Job, Trace
from occusim.energyplus.preparation import check_version, drop_reports
from occusim.energyplus.results import Outcome
from occusim.energyplus.setting import read_setting
from occusim.energyplus.survey import ems_actuators
from occusim.energyplus.weather import Weather
from occusim.energyplus.wiring import wire
from occusim.errors import InputError, SimulationError
from occusim.occupants.binding import build_plan
from occusim.occupants.calendar import Floats
from occusim.occupants.scenario import Scenario

_MOST_QUOTED = 10


class Coupling:
    """Stages the baseline and the occupants' runs, and reads their results."""

    def __init__(
        self,
        engine: Simulator,
        model: ModelFile,
        weather: Weather,
        scenario: Scenario,
        *,
        annual: bool = False,
        controllers: Sequence[Controller] = (),
        reports: bool = True,
    ) -> None:
        claimed = [item for controller in controllers for item in controller.actuators.items()]
        claimed += [item for fmu in scenario.fmus for item in fmu.outputs.items()]
        check_version(model, engine.version)
        original = without_occupants(model)
        setting = read_setting(
            engine, original, weather, scenario, annual=annual, claimed=[item[1] for item in claimed]
        )
        taken = set(ems_actuators(setting.document))
        for name, actuator in claimed:
            if tuple(part.upper() for part in actuator) in taken:
                raise InputError(
                    f"The model's own EMS drives {actuator} and would override the controller's {name!r}. "
                    "Remove one of them."
                )
        self._prepared, self._weather, self.zones = setting.prepared, weather, setting.survey.zones
        self.plan = build_plan(scenario, self.zones, setting.calendar)
        self._plain = setting.prepared.model
        if not reports:
            drop_reports(setting.document)
            self._plain = self._plain.with_document(setting.document)
        self.wiring = wire(self.plan, setting.document, setting.survey)
        self._wired = setting.prepared.model.with_document(setting.document)
        self.messages = [*setting.prepared.messages, *self.plan.messages]
        self.messages += ["The schedules that occusim wrote into this model are taken out first."] * (
            original is not model
        )

    def baseline_job(self, folder: Path, model: ModelFile | None = None) -> Job:
        return Job(
            self._prepared.stage(folder, self._weather, model or self._plain),
            self._prepared.model.run_name,
            len(self.plan.calendar.dates) + 1,
            results.METERS,
            results.variables_to_record(self.zones, self.plan),
        )

    def occupants_job(self, folder: Path, seed: int, controllers: Sequence[Controller] = ()) -> Job:
        return replace(
            self.baseline_job(folder, self._wired),
            block=self.plan.block,
            seed=seed,
            sensors=self.wiring.sensors,
            actuations=self.wiring.actuations,
            recorded_outputs=results.outputs_to_record(self.plan),
            controllers=tuple(controllers),
        )

    def outcome(
        self, job: Job, trace: Trace, temp_comfort: Floats, in_use_h: float | None = None, folder: Path | None = None
    ) -> Outcome:
        if len(trace.days) != len(self.plan.calendar.dates):
            raise SimulationError("EnergyPlus ended before the last day of the run period. Does an EMS stop it?")
        severe = severe_messages(job.folder)
        return results.outcome(trace, self.plan, self.zones, temp_comfort, severe, folder, in_use_h)

    def faults(self, trace: Trace, occupants: Outcome, baseline_severe: Sequence[str]) -> list[str]:
        """What went wrong in the occupants' run without stopping it."""
        known = {headline(text) for text in baseline_severe}
        new = [f"Only with occupants: {text}" for text in occupants.severe if headline(text) not in known]
        old = [f"In the baseline too: {text}" for text in sorted(known)]
        silent = results.silent_faults(trace, self.plan, self.zones, occupants.zones)
        return silent + new[:_MOST_QUOTED] + old[:_MOST_QUOTED]
