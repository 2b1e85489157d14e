"""The standard Korean house with its parameters, and writing any of the bundled files."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from occusim.energyplus.bundled import TEMPLATES, bundled_model, bundled_weather, template_path
from occusim.energyplus.document import Document, ModelFile, add, by_name, objects
from occusim.errors import InputError
from occusim.models.schema import Schema

Area = Annotated[float, Field(ge=0, le=10_000)]
UValue = Annotated[float, Field(ge=0.05, le=3.5)]
Point = tuple[float, float, float]

# Inside plus outside surface resistance [m²K/W], as in ISO 6946. A floor on the ground has no outside film.
FILMS = {"Wall": 0.17, "Roof": 0.14, "Floor": 0.17, "Door": 0.17}
# Thickness, conductivity, density and specific heat of the layer inside the insulation.
STRUCTURES = {"heavy": (0.1, 1.4, 2100.0, 900.0), "light": (0.02, 0.21, 750.0, 1000.0)}
GLAZING_SHARES = {"South": 0.4, "East": 0.2, "North": 0.2, "West": 0.2}
_COVERING = ("roof_area", "floor_area")
# As in the template's IDF.
GROUND_C = 15.0


class KoreanHouse(Schema):
    """One heated zone on a square plan. Areas are in m², U-values in W/m²K with surface films.

    The areas, U-values and efficiency default to Table 8 of "Deep Neural Network Approach for
    Prediction of Heating Energy Consumption in Old Houses". `wall_area` excludes windows and the
    door, and the roof and floor default to `heated_area`. Everything after `boiler_efficiency`
    is our assumption, as are the ground at 15 °C and 40 % of the glazing on the front, which faces
    `orientation_deg` (180 is south).
    """

    heated_area: float = Field(44.52, ge=5, le=10_000)
    wall_area: float = Field(56.09, ge=1, le=10_000)
    window_area: Area = 8.05
    roof_area: Area = 44.52
    floor_area: Area = 44.52
    wall_u: UValue = 1.05
    window_u: float = Field(5.84, ge=0.4, le=7)
    roof_u: UValue = 1.05
    floor_u: UValue = 1.05
    boiler_efficiency: float = Field(0.8, ge=0.2, le=1.1)
    door_area: Area = 0.0
    door_u: UValue = 2.7
    air_changes_per_h: float = Field(1.0, ge=0, le=10)
    orientation_deg: float = Field(180.0, ge=0, le=360)
    structure: Literal["heavy", "light"] = "heavy"
    setpoint_c: float = Field(20.0, ge=5, le=30)
    people: float = Field(2.0, ge=0, le=12)
    lighting_w_m2: float = Field(1.5, ge=0, le=50)
    equipment_w_m2: float = Field(3.0, ge=0, le=50)
    ceiling_height_m: float = Field(2.4, ge=1.8, le=6)

    @model_validator(mode="before")
    @classmethod
    def _usual_words_and_cover(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        cover = dict.fromkeys(_COVERING, data["heated_area"]) if "heated_area" in data else {}
        return cover | data | ({"structure": str(data["structure"]).strip().casefold()} if "structure" in data else {})

    def changed(self, values: Mapping[str, Any]) -> "KoreanHouse":
        """A roof or a floor that covers the plan goes on doing so."""
        kept = {name: value for name, value in self if name not in _COVERING or value != self.heated_area}
        return KoreanHouse(**kept | dict(values))

    def text(self) -> str:
        """The house as an IDF."""
        model = ModelFile.read(template_path("korean-house"))
        document = model.parse()
        self._set_envelope(document)
        self._set_geometry(document)
        for object_type, name, field, value in (
            ("Building", "Standard Korean House", "north_axis", (self.orientation_deg - 180) % 360),
            ("Zone", "House", "floor_area", self.heated_area),
            ("Zone", "House", "volume", round(self.heated_area * self.ceiling_height_m, 6)),
            ("Schedule:Constant", "Boiler Efficiency", "hourly_value", self.boiler_efficiency),
            ("Schedule:Constant", "Heating Setpoint", "hourly_value", self.setpoint_c),
            ("ZoneInfiltration:DesignFlowRate", "House Infiltration", "air_changes_per_hour", self.air_changes_per_h),
            ("People", "House People", "number_of_people", self.people),
            ("Lights", "House Lights", "watts_per_floor_area", self.lighting_w_m2),
            ("ElectricEquipment", "House Appliances", "watts_per_floor_area", self.equipment_w_m2),
        ):
            setattr(document[object_type][name], field, value)
        return model.with_document(document).text.rstrip() + "\n"

    def _set_envelope(self, document: Document) -> None:
        layer = document["Material"]["Structure"]
        layer.thickness, layer.conductivity, layer.density, layer.specific_heat = STRUCTURES[self.structure]
        for part, u_value in (
            ("Wall", self.wall_u),
            ("Roof", self.roof_u),
            ("Floor", self.floor_u),
            ("Door", self.door_u),
        ):
            structure = 0.0 if part == "Door" else layer.thickness / layer.conductivity
            resistance = round(1 / u_value - FILMS[part] - structure, 5)
            by_name(document, "Material:NoMass")[f"{part} Insulation".upper()].thermal_resistance = resistance
        document["WindowMaterial:SimpleGlazingSystem"]["Glazing"].u_factor = self.window_u

    def _set_geometry(self, document: Document) -> None:
        for surface in objects(document, "BuildingSurface:Detailed", "FenestrationSurface:Detailed"):
            document.removeidfobject(surface)
        side = math.sqrt(self.heated_area)
        corners = [(0.0, 0.0), (side, 0.0), (side, side), (0.0, side), (0.0, 0.0)]
        for index, (name, share) in enumerate(GLAZING_SHARES.items()):
            glass, door = share * self.window_area, self.door_area if name == "South" else 0.0
            height = (self.wall_area / 4 + glass + door) / side
            ends = corners[index], corners[index + 1]
            _surface(document, f"Wall {name}", "Wall", "Outdoors", _upright(*ends, 0, 1, height))
            # Openings are full-height strips, so that any area fits.
            strips = (("Window", 0.0, glass), ("Door", glass, glass + door))
            for kind, start, end in strips:
                if end - start > 0.01:
                    margin, gross = self.wall_area / 8, side * height
                    points = _upright(*ends, (margin + start) / gross, (margin + end) / gross, height)
                    _opening(document, f"{kind} {name}", kind, f"Wall {name}", points)
        for kind, boundary, area, z in (
            ("Roof", "Outdoors", self.roof_area, self.ceiling_height_m),
            ("Floor", "Ground", self.floor_area, 0.0),
        ):
            # Where the roof or the floor is smaller than the plan, a heated neighbour covers the rest.
            for name, outside, start, end in (
                (kind, boundary, 0, area),
                (f"Shared {kind}", "Adiabatic", area, self.heated_area),
            ):
                if end - start > 0.05:
                    x0, x1 = start / side, end / side
                    points = [(x0, side, z), (x0, 0.0, z), (x1, 0.0, z), (x1, side, z)]
                    _surface(document, name, kind, outside, points if kind == "Roof" else points[::-1])


def write_template(name: str, path: str | Path, /, **parameters: Any) -> Path:
    """Write a new file: one of our buildings, a reference building or, as .epw, weather that comes with the engine.

    Only "korean-house" has parameters: see `KoreanHouse`.
    """
    name = ours if (ours := name.casefold().replace("_", "-")) in TEMPLATES else name
    if Path(path).suffix.lower() == ".epw":
        source = bundled_weather(name)
    else:
        source = template_path(name) if name in TEMPLATES else bundled_model(name)
    if parameters and name != "korean-house":
        raise InputError(f"The template {name} has no parameters.")
    data = KoreanHouse(**parameters).text().encode() if parameters else source.read_bytes()
    try:
        with Path(path).open("xb") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a new file.") from None
    return Path(path)


def _upright(a: tuple[float, float], b: tuple[float, float], start: float, end: float, height: float) -> list[Point]:
    left, right = ((a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share) for share in (start, end))
    return [(*left, height), (*left, 0.0), (*right, 0.0), (*right, height)]


def _surface(document: Document, name: str, kind: str, boundary: str, points: list[Point]) -> None:
    add(
        document,
        "BuildingSurface:Detailed",
        name,
        surface_type=kind,
        construction_name=kind,
        zone_name="House",
        outside_boundary_condition=boundary,
        sun_exposure="SunExposed" if boundary == "Outdoors" else "NoSun",
        wind_exposure="WindExposed" if boundary == "Outdoors" else "NoWind",
        number_of_vertices=4,
        vertices=[{f"vertex_{axis}_coordinate": round(v, 5) for axis, v in zip("xyz", p, strict=True)} for p in points],
    )


def _opening(document: Document, name: str, kind: str, wall: str, points: list[Point]) -> None:
    vertices = {
        f"vertex_{index}_{axis}_coordinate": round(value, 5)
        for index, point in enumerate(points, start=1)
        for axis, value in zip("xyz", point, strict=True)
    }
    fields = {"surface_type": kind, "construction_name": kind, "building_surface_name": wall, "number_of_vertices": 4}
    add(document, "FenestrationSurface:Detailed", name, **fields, **vertices)
