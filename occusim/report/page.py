"""The page that every report is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment

from occusim.models.schema import Shareable
from occusim.occupants.scenario import Scenario


@dataclass(frozen=True)
class Section:
    """All but `svg` is escaped. A table's first row is its header; numbers follow `text_columns`."""

    heading: str
    text: str = ""
    bullets: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    text_columns: int = 1
    svg: str = ""


def render_page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(title=title, subtitle=subtitle, sections=sections)


def write_page(path: Path, title: str, subtitle: str, sections: Sequence[Section]) -> None:
    path.write_text(render_page(title, subtitle, sections), encoding="utf-8")


def model_sections(scenario: Scenario) -> Iterator[Section]:
    """The provenance of the scenario's models."""
    uses = (*scenario.homes, *scenario.offices)
    chosen = (getattr(value, "model", value) for use in uses for _, value in use)
    models = {value.name: value for value in chosen if isinstance(value, Shareable)}
    rows = [
        [model.name, f"{source.citation}. {source.population}.", " ".join((source.verification, *source.assumptions))]
        for model in models.values()
        for source in (model.provenance,)
    ]
    if rows:
        text = "Routines, opening areas, blinds and the daylight estimate are occusim's own assumptions."
        yield Section("Models", text, table=[["Model", "Source", "Checks and our assumptions"], *rows], text_columns=3)


def record_section(record: dict[str, Any]) -> Section:
    """The seed, input hashes and versions."""
    rows = [["Item", "Value"], ["Seed", str(record["seed"])]]
    rows += [
        [kind.capitalize(), f"{item['name']} (SHA-256 {item['sha256']})"] for kind, item in record["inputs"].items()
    ]
    rows.append(["Versions", ", ".join(f"{name} {number}" for name, number in record["versions"].items())])
    return Section("Record", table=rows, text_columns=2)
