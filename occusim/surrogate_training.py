"""Train surrogates, and check them on fresh EnergyPlus runs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from occusim.arguments import several
from occusim.energyplus.weather import Weather
from occusim.errors import InputError, SimulationError, optional_module
from occusim.files import optional_folder, replaced_file, write_summary
from occusim.occupants.plan import check_seed
from occusim.predicting import Surrogate, load_surrogate
from occusim.report import surrogate as reports
from occusim.report.tables import write_csv
from occusim.scratch import scratch_folder
from occusim.simulation import Progress
from occusim.study.cases import SCENARIO_FILE
from occusim.study.design import Study
from occusim.study.pool import Pool
from occusim.study.results import StudyResult, read_result, stored_cases, stored_inputs, stored_ranges
from occusim.study.running import Runner
from occusim.study.store import open_store
from occusim.studying import load_study
from occusim.surrogate import paper
from occusim.surrogate.checking import SurrogateCheck, check_house_surrogate, check_study_surrogate
from occusim.surrogate.house_model import HouseSurrogate
from occusim.surrogate.house_training import fit_house_surrogate
from occusim.surrogate.houses import parameter_of
from occusim.surrogate.runs import fresh_sites, simulate_sites, training_sites
from occusim.surrogate.study_training import fit_study_surrogate
from occusim.surrogate.table_model import TableSurrogate, column_of
from occusim.tables import Table
from occusim.tables.table import IDENTIFIER
from occusim.validation.metrics import guideline14

MODEL_FILE = "model.json"
SHIPPED_HOUSES, LEAST_HOUSES, MAX_HOUSES = 4000, 128, 100_000
_MOST_CHOICES = 40


def build_surrogate(
    out: str | Path,
    *,
    houses: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda _share: None,
) -> HouseSurrogate:
    """Simulate sampled houses and fit the parametric house's surrogate. The defaults rebuild the shipped one.

    The runs are kept in `out`, so the same call resumes, and one with more `houses` extends.
    """
    houses = SHIPPED_HOUSES if houses is None else houses
    if not LEAST_HOUSES <= houses <= MAX_HOUSES:
        raise InputError(f"houses must be from {LEAST_HOUSES} to {MAX_HOUSES:,}, got {houses}.")
    optional_module("torch", "learn")  # Before the hours of simulation, not after.
    sites = training_sites(houses, check_seed(seed))
    with Pool(workers, scheduler) as pool:
        heating = simulate_sites(sites, Path(out), pool, progress)
    model = fit_house_surrogate(sites, heating, seed)
    with replaced_file(Path(out) / MODEL_FILE) as path:
        model.save(path)
    return model


def train_surrogate(study: StudyResult | str | Path, *, out: str | Path | None = None, seed: int = 0) -> TableSurrogate:
    """Fit a surrogate of annual and monthly heating to a study. Its `scores` are on households left out in turn."""
    with optional_folder(out) as folder:
        model, pairs = fit_study_surrogate(
            study if isinstance(study, StudyResult) else load_study(study), check_seed(seed)
        )
        metrics = guideline14(pairs["reference"], pairs["predicted"])
        model = model.model_copy(
            update={"scores": {name: getattr(metrics, name) for name in ("cv_rmse_pct", "nmbe_pct", "r2")}}
        )
        if folder:
            model.save(folder / MODEL_FILE)
            reports.write_study_fit_report(model, pairs, folder / "report.html")
    return model


def _columns(table: Table, target: str, features: Sequence[str] | None) -> pd.DataFrame:
    target = table.find(target)
    names = [table.find(name) for name in features] if features else [name for name in table.columns if name != target]
    if target in names:
        raise InputError(f"The target {target!r} cannot also be a feature.")
    rows = pd.DataFrame({name: column_of(table, name) for name in names})
    for name in () if features else rows.columns:
        numeric = pd.api.types.is_numeric_dtype(rows[name])
        counts_rows = numeric and not parameter_of(name) and (rows[name].diff().iloc[1:] == 1).all()
        if IDENTIFIER.search(name) or counts_rows or (not numeric and rows[name].nunique() > _MOST_CHOICES):
            del rows[name]
    if rows.empty:
        raise InputError(f"{table.path} has no columns to predict {target!r} from.")
    return rows.assign(**{target: table.numbers(target)})


def fit_building_table(
    data: str | Path | pd.DataFrame,
    target: str,
    *,
    out: str | Path | None = None,
    features: Sequence[str] | None = None,
    preset: bool = False,
    layers: Sequence[int] = (1, 2, 3, 4, 5),
    neurons: Sequence[int] = (10, 16, 22, 28),
    repeats: int = 3,
    seed: int = 0,
    progress: Progress = lambda _share: None,
    **reading: Any,
) -> paper.PaperFit:
    """Run the old-houses paper's pipeline on a table with a row for each building.

    Parameters
    ----------
    features
        The columns to choose inputs from; by default all but identifiers.
    preset
        Skip the searches, and fit the paper's 5 x 22 network to its 11 inputs.
    layers, neurons, repeats
        The sweep. The paper's own is 1 to 10, 10 to 30, and 30.
    reading
        `missing`, `decimal` and `sheet`, as in `read_table`.
    """
    if min(*layers, *neurons, repeats, 1) < 1 or not (layers and neurons):
        raise InputError("layers, neurons and repeats must all be 1 or more.")
    table = Table.given(data, **reading)
    with optional_folder(out) as folder:
        sweep: dict[str, Any] = {"preset": preset, "layers": layers, "neurons": neurons, "repeats": repeats}
        fit = paper.fit_paper_pipeline(
            _columns(table, target, several(features)),
            table.find(target),
            seed=check_seed(seed),
            progress=progress,
            **sweep,
        )
        if folder:
            fit.model.save(folder / MODEL_FILE)
            reports.write_paper_report(fit, folder / "report.html")
    return fit


def _fresh_study(source: Path, folder: Path, households: int, seed: int, pool: Pool, progress: Progress) -> StudyResult:
    """The stored study's cases, with other households and other values of its sampled parameters."""
    with open_store(source) as store:
        cases = [stored_inputs(store, case) for case in stored_cases(store)]
        settings = {"parameters": stored_ranges(store), "seed": store.fact("settings")["seed"] ^ (seed + 1)}
    if any(json.loads(inputs.contents[inputs.case.files[SCENARIO_FILE]])["fmus"] for inputs in cases):
        raise InputError("This study holds FMUs, which are programs, so it is not run from its folder.")
    with open_store(folder, write=True) as store:
        Runner(
            Study(model=None, weather=source, runs=-(-households // len(cases)), **settings), cases, store, pool
        ).run(progress)
        fresh = read_result(store)
    if not fresh.completed:
        raise SimulationError("\n".join(["Every run failed.", *fresh.messages]))
    return fresh


def validate_surrogate(
    houses: int,
    *,
    weather: str | Path | Sequence[str | Path] = (),
    seed: int = 0,
    out: str | Path | None = None,
    model: Surrogate | str | Path | None = None,
    study: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    energyplus: str | Path | None = None,
    progress: Progress = lambda _share: None,
) -> SurrogateCheck:
    """Run fresh cases in EnergyPlus, and judge the surrogate's predictions of each by Guideline 14.

    For the parametric house, `houses` are shared between the `weather` files, and every second has a stochastic
    household. A study's surrogate needs the folder of that `study` instead.
    """
    surrogate, paths = load_surrogate(model), several(weather)
    if not 2 <= houses <= MAX_HOUSES:
        raise InputError(f"houses must be from 2 to {MAX_HOUSES:,}, got {houses}.")
    if isinstance(surrogate, TableSurrogate) and (study is None or surrogate.network.shape[1] == 1):
        raise InputError("Only a study's surrogate can be run afresh. Name the folder of its study with --study.")
    if isinstance(surrogate, HouseSurrogate) and not paths:
        raise InputError("Name at least one weather file, with --weather.")
    with optional_folder(out) as folder:
        with scratch_folder() as scratch, Pool(workers, scheduler, energyplus) as pool:
            if isinstance(surrogate, HouseSurrogate):
                sites = fresh_sites(houses, check_seed(seed), [Weather.read(path) for path in paths])
                check = check_house_surrogate(surrogate, sites, simulate_sites(sites, Path(scratch), pool, progress))
            else:
                fresh = _fresh_study(Path(study or ""), Path(scratch), houses, check_seed(seed), pool, progress)
                check = check_study_surrogate(surrogate, fresh)
        if folder:
            write_csv(check.houses, folder / "houses.csv")
            write_summary(folder / "validation.json", "surrogate-validation", check.summary())
            reports.write_check_report(check, surrogate, seed, folder / "report.html")
    return check
