"""Finding our own buildings, and the buildings and weather files that come with the engine."""

from pathlib import Path

from occusim.energyplus.library import bundled_package
from occusim.errors import InputError, listed, suggestion
from occusim.files import shipped_folder

TEMPLATES = ("korean-house", "family-house")


def template_path(name: str) -> Path:
    """The IDF of "family-house" or "korean-house", as shipped."""
    if name not in TEMPLATES:
        raise InputError(f"There is no template {name!r}. {suggestion(name, TEMPLATES)}")
    return shipped_folder("idf_templates") / f"{name.replace('-', '_')}.idf"


def bundled_weather_files() -> list[Path]:
    return sorted((bundled_package() / "data" / "weather").glob("*.epw"))


def _by_part_of_name(part: str, paths: list[Path], what: str) -> Path:
    found = [path for path in paths if part.casefold() in path.name.casefold()]
    if len(found := [path for path in found if path.stem.casefold() == part.casefold()] or found) > 1:
        raise InputError(
            f"{part!r} fits several {what} files. Choose from: {listed([path.stem for path in found], 12)}."
        )
    if found:
        return found[0]
    raise InputError(f"No {what} for {part!r} comes with the engine. {suggestion(part, (p.stem for p in paths))}")


def bundled_weather(place: str = "Chicago") -> Path:
    """One of the weather files that come with the engine, by part of its name."""
    return _by_part_of_name(place, bundled_weather_files(), "weather")


def bundled_model(name: str) -> Path:
    """One of the reference buildings that come with the engine, by part of its name, such as "RefBldgSmallOffice"."""
    return _by_part_of_name(name, sorted((bundled_package() / "data" / "model").glob("*.idf")), "model")
