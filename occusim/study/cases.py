"""A case is one design, weather file and scenario. It carries its files, so a worker needs no shared disk."""

import hashlib
import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from occusim.energyplus.document import ModelFile
from occusim.energyplus.foreign import model_file
from occusim.energyplus.preparation import gather_files
from occusim.energyplus.templates import KoreanHouse
from occusim.energyplus.weather import Weather
from occusim.errors import InputError
from occusim.files import read_bytes
from occusim.models.schema import Schema, validated
from occusim.occupants.scenario import Scenario
from occusim.study.design import BASE, MAX_CASES, Study, Value
from occusim.study.parameters import values_in, with_parameters

WEATHER_FILE, SCENARIO_FILE = "in.epw", "in.json"


class Case(Schema):
    """`files` gives the SHA-256 of each file by its name; `values` are the design's fixed parameters."""

    design: str
    weather: str
    scenario: str
    model_file: str
    files: dict[str, str]
    template: KoreanHouse | None = None
    values: dict[str, Value]
    annual: bool

    @property
    def labels(self) -> dict[str, str]:
        return {"design": self.design, "weather": self.weather, "scenario": self.scenario}


def reference_of(cases: Sequence[Case], number: int) -> int:
    """The place of the first case with the same weather and scenario, from 0."""
    own = cases[number]
    return next(n for n, case in enumerate(cases) if (case.weather, case.scenario) == (own.weather, own.scenario))


@dataclass(frozen=True)
class Inputs:
    """A case with the contents of its files."""

    case: Case
    contents: Mapping[str, bytes] = field(repr=False)

    def unpack(self, folder: Path) -> Path:
        for name, digest in self.case.files.items():
            if not (folder / name).resolve().is_relative_to(folder.resolve()):
                raise InputError(f"The study names the file {name!r}, which lies outside its folder. It is damaged.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.contents[digest])
        return folder

    def model(self, folder: Path, sampled: Mapping[str, Value]) -> ModelFile:
        """The model, as if read from the `folder` into which it was unpacked."""
        case = self.case
        model = ModelFile.of(self.contents[case.files[case.model_file]], folder / case.model_file)
        return with_parameters(model, case.template, {**sampled, **case.values})

    def scenario(self, folder: Path) -> Scenario:
        data = json.loads(self.contents[self.case.files[SCENARIO_FILE]])
        return validated(Scenario, data, f"The scenario {self.case.scenario}", folder=folder)


class Packer:
    """Gathers files by their SHA-256, so that each is held once."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def add(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self.contents[digest] = data
        return digest

    def model(self, source: Any) -> dict[str, Any]:
        """The fields of a case that come from its model."""
        template = source if isinstance(source, KoreanHouse) else None
        model = ModelFile.of(template.text().encode(), Path("korean_house.idf")) if template else model_file(source)
        document = model.parse()
        found = gather_files(document, model.path.parent)
        files = {name: self.add(read_bytes(path, "model's file")) for name, path in found.items()}
        files[model.path.name] = self.add((model.with_document(document) if found else model).text.encode())
        return {"model_file": model.path.name, "files": files, "template": template}

    def scenario(self, scenario: Scenario) -> dict[str, str]:
        files = {
            f"in.{number}/{fmu.path.name}": self.add(read_bytes(fmu.path, "FMU"))
            for number, fmu in enumerate(scenario.fmus)
        }
        data = scenario.model_dump(mode="json")
        for fmu, name in zip(data["fmus"], files, strict=True):
            fmu["path"] = name
        return files | {SCENARIO_FILE: self.add(json.dumps(data).encode())}

    def inputs(self, case: Case) -> Inputs:
        return Inputs(case, {digest: self.contents[digest] for digest in case.files.values()})


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [f"{name} ({number})" if counts[name] > 1 else name for number, name in enumerate(names, start=1)]


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.10g}"


def _check_variant(name: str, parameters: list[str], models: list[dict[str, Any]], packer: Packer) -> None:
    """A parameter would undo what a variant's file changes in the same field."""
    before, after = (
        values_in(
            ModelFile.of(packer.contents[m["files"][m["model_file"]]], Path(m["model_file"])), m["template"], parameters
        )
        for m in models
    )
    for parameter, item in (key for key, value in after.items() if before.get(key, value) != value):
        raise InputError(
            f"The variant {name!r} changes {item}, which the parameter {parameter!r} would overwrite. Leave the "
            "parameter out, or write the variant as a table of parameters, which wins over it."
        )


def _designs(study: Study, packer: Packer) -> Iterator[dict[str, Any]]:
    base = packer.model(study.model)
    for name, variant in {BASE: {}, **study.variants}.items():
        model, changes = (base, variant) if isinstance(variant, Mapping) else (packer.model(variant), {})
        if model is not base and study.parameters:
            _check_variant(name, list(study.parameters), [base, model], packer)
        grid = {key: values for key, values in study.grid.items() if key not in changes}
        for point in itertools.product(*grid.values()):
            values = dict(zip(grid, point, strict=True))
            label = ", ".join([name, *(f"{key}={_shown(value)}" for key, value in values.items())])
            yield model | {"design": label, "values": values | dict(changes)}


def make_cases(study: Study) -> list[Inputs]:
    """Read and check every input. Within each weather and scenario, the first design is the reference."""
    count = math.prod(map(len, (study.weather, study.scenarios, *study.grid.values()))) * (1 + len(study.variants))
    if count > MAX_CASES:
        raise InputError(f"The study crosses {count:,} cases; the limit is {MAX_CASES:,}. Sample ranges instead.")
    packer = Packer()
    designs = list(_designs(study, packer))
    weathers = [{WEATHER_FILE: packer.add(Weather.read(path).text.encode())} for path in study.weather]
    scenarios = [packer.scenario(each.open_loop() if study.open_loop else each) for each in study.scenarios]
    cases = []
    for (scenario, occupants), (weather, climate), design in itertools.product(
        zip(_distinct([each.name for each in study.scenarios]), scenarios, strict=True),
        zip(_distinct([path.stem for path in study.weather]), weathers, strict=True),
        designs,
    ):
        fields = {"weather": weather, "scenario": scenario, "annual": study.annual}
        fields["files"] = design["files"] | climate | occupants
        cases.append(packer.inputs(validated(Case, design | fields, f"The design {design['design']!r}")))
    for inputs, share in itertools.product(cases[: len(designs)], (0.0, 1.0)):
        inputs.model(Path(), {name: span.at(share) for name, span in study.sampled.items()})
    return cases
