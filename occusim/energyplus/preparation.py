"""Get a user's model ready to run: its version, templates, run period and the files it refers to."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import idfkit
from idfkit import IDFObject

from occusim.energyplus.document import Document, ModelFile, add, key, number, objects, text, version_text
from occusim.energyplus.weather import Weather
from occusim.errors import InputError, SimulationError
from occusim.scratch import scratch_folder

MAX_DAYS = 11_000
_OURS = re.compile(r"in\.|eplus|file\d+_", re.IGNORECASE)
_REPORT_TYPES = ("Output:Table:", "Output:Meter", "Output:SQLite", "Output:JSON", "OutputControl:Files")
_FILE_FIELDS = {
    "Schedule:File": "file_name",
    "Schedule:File:Shading": "file_name",
    "Construction:WindowDataFile": "file_name",
    "Table:IndependentVariable": "external_file_name",
    "Table:Lookup": "external_file_name",
    "Chiller:Electric:ASHRAE205": "representation_file_name",
    "Coil:DX:ASHRAE205:Performance": "representation_file_name",
    "ExternalInterface:FunctionalMockupUnitImport": "fmu_file_name",
    **{
        f"ExternalInterface:FunctionalMockupUnitImport:{kind}": "fmu_file_name"
        for kind in ("From:Variable", "To:Schedule", "To:Actuator", "To:Variable")
    },
}


@dataclass(frozen=True)
class Prepared:
    """A model that runs in any folder to which its `files` (name there: source) are copied."""

    model: ModelFile
    files: dict[str, Path]
    most_days: int
    messages: list[str]

    def stage(self, folder: Path, weather: Weather, model: ModelFile | None = None) -> Path:
        """Fill a new run folder, with this model or an edited one."""
        model = model or self.model
        folder.mkdir()
        (folder / model.run_name).write_bytes(model.text.encode())
        (folder / "in.epw").write_bytes(weather.text.encode())
        copy_files(self.files, folder)
        return folder


def check_version(model: ModelFile, engine_version: tuple[int, ...]) -> None:
    """The engine would only warn, and then read the fields in the wrong places."""
    if model.version != engine_version[:2]:
        wanted, have = version_text(model.version), version_text(engine_version)
        upgrade = f", or upgrade the file to {have} with IDFVersionUpdater" if model.version < engine_version else ""
        raise InputError(
            f"{model.path} is for EnergyPlus {wanted}, but the engine is {have}. "
            f"Name an install of EnergyPlus {wanted} with --energyplus DIR{upgrade}."
        )


def has_templates(document: Document) -> bool:
    return any(kind.startswith("HVACTemplate:") and len(items) for kind, items in document.collections.items())


def expand_templates(model: ModelFile, document: Document, engine_folder: Path) -> ModelFile:
    """The model with its HVACTemplate objects expanded, by the engine's own program."""
    program = engine_folder / ("ExpandObjects.exe" if sys.platform == "win32" else "ExpandObjects")
    if not program.is_file():
        raise InputError(
            f"{model.path} has HVACTemplate objects, and this engine lacks ExpandObjects. Name a full "
            "EnergyPlus install with --energyplus DIR, or give the .expidf file of an earlier run."
        )
    with scratch_folder() as scratch:
        folder = Path(scratch)
        (folder / "in.idf").write_bytes(idfkit.write_idf(document, preserve_formatting=False).encode())
        if (engine_folder / "Energy+.idd").is_file():
            shutil.copyfile(engine_folder / "Energy+.idd", folder / "Energy+.idd")
        subprocess.run([program], cwd=folder, capture_output=True, check=False, stdin=subprocess.DEVNULL)
        # Faults in the templates become messages in the expanded file, which the engine reports as Severe.
        expanded = folder / "expanded.idf"
        if not expanded.is_file():
            raise SimulationError(f"ExpandObjects could not expand the HVACTemplate objects of {model.path}.")
        return model.with_text(expanded.read_text(encoding="utf-8"))


def design_days_only(document: Document) -> list[IDFObject]:
    """The SimulationControl objects that turn the run periods off."""
    controls = objects(document, "SimulationControl")
    return [item for item in controls if key(item, "run_simulation_for_weather_file_run_periods") == "NO"]


def _turn_run_periods_on(document: Document) -> list[str]:
    off = design_days_only(document)
    for control in off:
        control.run_simulation_for_weather_file_run_periods = "Yes"
    return ["The model was set to design days only, so it is run over its run period."] * bool(off)


def make_annual(document: Document) -> None:
    """Leave one run period, of a whole year, and turn it on."""
    _turn_run_periods_on(document)
    year, *others = objects(document, "RunPeriod") or [add(document, "RunPeriod", "Year")]
    for period in others:
        document.removeidfobject(period)
    if (number(year, "begin_month", 1), number(year, "begin_day_of_month", 1)) != (1, 1):
        year.day_of_week_for_start_day = ""
    year.begin_month, year.begin_day_of_month, year.end_month, year.end_day_of_month = 1, 1, 12, 31
    year.end_year = year.data.get("begin_year", "")


def _most_days(document: Document) -> int:
    """An upper bound on the simulated days, which sizes the log."""
    total = 0
    for period in objects(document, "RunPeriod"):
        months = int(number(period, "end_month", 12) - number(period, "begin_month", 1))
        days = int(number(period, "end_day_of_month", 31) - number(period, "begin_day_of_month", 1))
        first_year, last_year = number(period, "begin_year"), number(period, "end_year")
        years = int(last_year - first_year) if first_year and last_year else (months, days) < (0, 0)
        total += max(366 * years + round(30.5 * months) + days + 5, 1)
    if total > MAX_DAYS:
        raise InputError(f"The run periods add up to about {total:,} days; the limit is {MAX_DAYS:,} (30 years).")
    return total


def gather_files(document: Document, folder: Path) -> dict[str, Path]:
    """Point each reference to a file at a plain relative name, and return where each file is now."""
    names: dict[Path, str] = {}
    for kind, field in _FILE_FIELDS.items():
        for item in objects(document, kind):
            if not (written := text(item, field)):
                continue
            relative = Path(written.replace("\\", "/"))
            # A path from another computer still works if the file came along beside the model.
            candidates = [folder / relative, relative, folder / PureWindowsPath(written).name]
            source = next((path.resolve() for path in candidates if path.is_file()), None)
            if source is None:
                raise InputError(f"{kind} {item.name!r} reads {written}, which is not there. Put it in {folder}.")
            if source not in names:
                # A plain relative path works wherever the folder goes, so it stays as the user wrote it.
                plain = re.fullmatch(r"(\w[\w .-]*/)*\w[\w .-]*", written, re.ASCII) and not _OURS.match(written)
                stem = re.sub(r"\W", "_", source.stem, flags=re.ASCII)[:40]
                names[source] = written if plain else f"file{len(names) + 1}_{stem}{source.suffix}"
            if names[source] != written:
                setattr(item, field, names[source])
    return {name: source for source, name in names.items()}


def copy_files(files: dict[str, Path], folder: Path) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def prepare(model: ModelFile, document: Document, *, annual: bool = False) -> Prepared:
    """Make `document`, which was parsed from `model`, runnable over its run period in any folder."""
    messages = _turn_run_periods_on(document)
    if not objects(document, "RunPeriod"):
        messages.append("The model has no RunPeriod, so it is run for a whole year.")
        annual = True
    if annual:
        make_annual(document)
    files = gather_files(document, model.path.parent)
    return Prepared(model.with_document(document), files, _most_days(document), messages)


def drop_reports(document: Document) -> None:
    """Leave out the model's own output, which costs time and most of the disk, and changes no result."""
    kinds = [kind for kind in document.collections if kind.startswith(_REPORT_TYPES)]
    if not objects(document, "ExternalInterface"):  # It reads output variables.
        kinds.append("Output:Variable")
    for item in objects(document, *kinds):
        document.removeidfobject(item)
    switches = document.schema.get_inner_schema("OutputControl:Files")["properties"]
    add(document, "OutputControl:Files", **dict.fromkeys(switches, "No"))
