"""The page that every report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment


@dataclass(frozen=True)
class Section:
    """All but `svg` is escaped. A table's first row is its header; numbers follow `text_columns`."""

    heading: str
    text: str = ""
    bullets: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    text_columns: int = 1
    svg: str = ""


def write_page(path: Path, title: str, subtitle: str, sections: Sequence[Section]) -> None:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    path.write_text(template.render(title=title, subtitle=subtitle, sections=sections), encoding="utf-8")
