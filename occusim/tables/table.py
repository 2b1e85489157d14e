"""A table of text cells, whose columns are read as numbers, times or labels on request."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.arguments import several
from occusim.errors import InputError, suggestion
from occusim.tables.cells import frame_cells, read_cells
from occusim.tables.times import on_the_clock, parse_clock, parse_times
from occusim.tables.units import conversion, is_known, split_header

_MISSING = (
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "#n/a",
    "missing",
    "unavailable",
    "unknown",
)
_TRUTH = dict.fromkeys(("true", "yes", "on", "open", "occupied"), "1")
_TRUTH |= dict.fromkeys(("false", "no", "off", "closed", "shut", "unoccupied", "vacant"), "0")
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+"
_NUMBER_START = r"[-+.,]?\d"
_CLOCK_NAME = re.compile(
    r"(?!.*(run|duration|elapsed|operat|peak|total|hours))(.*(time|hour|zeit|heure|hora|start|end|from|시간|시각|時|时)|\d+$)",
    re.IGNORECASE,
)
_UTC_NAME = re.compile(r"(?<![a-z])(utc|gmt)(?![a-z]|\s*[-+/\u2212])", re.IGNORECASE)
IDENTIFIER = re.compile(r"(^|[\W_])id$|^index$|^unnamed", re.IGNORECASE)
_SAMPLE_ROWS, _FIRST_SPREADSHEET_DAY = 2000, 20_000


def _folded(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def called(name: str, columns: Iterable[str]) -> list[str]:
    """The columns with exactly this name or, failing that, with it in any case and spacing, or with a unit after it."""
    for spelling in (str, _folded, lambda header: _folded(split_header(header)[0])):
        if found := [column for column in columns if spelling(column) in (name, _folded(name))]:
            return found
    return []


def _decimal_evidence(cells: pd.Series) -> set[str]:
    """The marks that some cell can only be using as its decimal mark."""
    marks = set()
    for mark, other in (".,", ",."):
        escaped, group = re.escape(mark), re.escape(other)
        decimal = cells.str.fullmatch(rf"[-+]?[\d {group}']*{escaped}\d+([eE][-+]?\d+)?%?")
        thousands = cells.str.fullmatch(_GROUPED.format(mark=escaped))
        if (decimal & ~thousands).any() or cells.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}}){{2,}}").any():
            marks.add(mark)
    return marks


def _is_units(row: pd.Series, below: pd.Series, missing: Iterable[str | float]) -> bool:
    """Whether the row under the names has no numbers, and words only in brackets or above numbers."""
    blank = (*_MISSING, *(str(code).lower() for code in missing))
    if row.str.match(_NUMBER_START).any():
        return False
    words, numbers = ~row.str.lower().isin((*blank, *_TRUTH)), below.str.match(_NUMBER_START)
    above_text = words & ~numbers & ~below.str.lower().isin((*blank, *_TRUTH))
    names_a_unit = (words & numbers).any() and (not above_text.any() or any(map(is_known, row[words & numbers])))
    return bool(names_a_unit or row.isin(("", "-")).all() or row.str.match(r"[\[(]").any())


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by row in the file, so that an error can say where it is."""

    path: Path
    cells: pd.DataFrame
    separator: str
    missing: tuple[str | float, ...]
    decimal: str | None

    @classmethod
    def read(
        cls,
        path: str | Path,
        *,
        missing: Iterable[str | float] = (),
        decimal: Literal[".", ","] | None = None,
        sheet: str | None = None,
    ) -> "Table":
        if decimal not in (".", ",", None):
            raise InputError(f"The decimal mark is . or , and not {decimal!r}.")
        (cells, separator), missing = read_cells(Path(path), sheet), several(missing)
        if len(cells) > 1 and _is_units(cells.iloc[0], cells.iloc[1], missing):
            units = cells.iloc[0].str.strip("[]()")
            names = [name if unit in ("", "-") else f"{name} [{unit}]" for name, unit in units.items()]
            cells = cells.iloc[1:].set_axis(names, axis=1)
        if cells.empty:
            raise InputError(f"{path} has a header, but no rows.")
        return cls(Path(path), cells, separator, missing, decimal)

    @classmethod
    def of(cls, frame: pd.DataFrame, missing: Iterable[str | float] = ()) -> "Table":
        """A table that is already in memory."""
        return cls(Path("the table"), frame_cells(frame), "", several(missing), ".")

    @classmethod
    def given(cls, source: str | Path | pd.DataFrame, **reading: Any) -> "Table":
        """A table in a file, read with these options, or in memory."""
        return (
            cls.of(source, reading.get("missing", ()))
            if isinstance(source, pd.DataFrame)
            else cls.read(source, **reading)
        )

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def has(self, name: str) -> bool:
        return bool(called(name, self.columns))

    def find(self, name: str) -> str:
        """The column called `name`, whatever its case, spacing or unit."""
        if not (found := called(name, self.columns)):
            raise InputError(f"{self.path} has no column {name!r}. {suggestion(name, self.columns)}")
        if len(found) > 1:
            raise InputError(f"{self.path} has several columns called {name!r}: {found}. Rename one.")
        return found[0]

    def refuse(self, column: str, cells: pd.Series, problem: str) -> InputError:
        others = f" ({len(cells) - 1} more rows are alike)" if len(cells) > 1 else ""
        return InputError(
            f"{self.path}, row {cells.index[0]}, column {column!r}: {cells.iloc[0][:60]!r} {problem}{others}."
        )

    def _present(self, column: str) -> pd.Series:
        cells = self.cells[column]
        return cells[~cells.str.lower().isin([*_MISSING, *(str(code).lower() for code in self.missing)])]

    def labels(self, name: str) -> NDArray[np.object_]:
        """A column's text, with None where it is missing. "Ana", "ANA" and "Ana." all take the first spelling."""
        codes, spellings = pd.factorize(self._present(self.find(name)).reindex(self.cells.index))
        first: dict[str, str] = {}
        same = [
            first.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text) for text in spellings
        ]
        return np.array([*same, None], object)[codes]

    def years(self, name: str) -> NDArray[np.float64]:
        """A column of years, or the years of a column of dates, whichever way round their days and months are."""
        if self.is_numeric(name) and not ((numbers := self.numbers(name)) > _FIRST_SPREADSHEET_DAY).any():
            return numbers
        try:
            times = self.times(name, optional=True, day_first=True)
        except InputError:
            times = self.times(name, optional=True, day_first=False)
        return np.asarray(times.year, float)

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column is numbers, so that stray text in it is an error. Identifiers may mix the two."""
        column = self.find(name)
        rows, share = (None, 1.0) if IDENTIFIER.search(column) else (_SAMPLE_ROWS, 0.501)
        cells = self._present(column).iloc[:rows].str.normalize("NFKC")
        dates = cells.str.fullmatch(r"\d{1,4}\.\d{1,2}\.\d{1,4}")
        numbers = cells.str.fullmatch("[-+\u2212]?[\\d.,' ]*\\d[\\d.,]*([eE][-+]?\\d+)? ?%?") & ~dates
        return not len(cells) or bool(numbers.mean() >= share)

    @cached_property
    def _file_marks(self) -> set[str]:
        return _decimal_evidence(pd.Series(self.cells.iloc[:_SAMPLE_ROWS].to_numpy().ravel(), dtype="string[pyarrow]"))

    def _may_group_by_points(self, cells: pd.Series) -> bool:
        """Where a comma is the decimal mark, files are saved with semicolons or tabs."""
        return self.separator == ";" or (self.separator == "\t" and bool(cells.str.fullmatch(r"\d{3}").any()))

    def _decimal_mark(self, column: str, cells: pd.Series) -> str:
        if self.decimal:
            return self.decimal
        marks = _decimal_evidence(cells) or self._file_marks
        unclear = cells[cells.str.contains(r"[.,]" if self._may_group_by_points(cells) or marks else ",")]
        if len(marks) != 1 and len(unclear):
            raise self.refuse(
                column,
                unclear,
                "may have a decimal mark or a thousands separator; "
                "say which mark is decimal, with --decimal (decimal= in Python)",
            )
        return next(iter(marks)) if len(marks) == 1 else "."

    def _plain(self, column: str, cells: pd.Series) -> pd.Series:
        """Numbers as a program would spell them."""
        commas = self._may_group_by_points(cells) or self.decimal == "," or "," in self._file_marks
        if not commas and cells.str.fullmatch(_PLAIN).all():
            return cells
        cells = (
            cells.str.normalize("NFKC")
            .str.lower()
            .str.replace("\u2212", "-")
            .replace(_TRUTH)
            .str.removesuffix("%")
            .str.strip()
        )
        mark = self._decimal_mark(column, cells)
        group = "[ '\u2019,]" if mark == "." else "[ '\u2019.]"
        grouped = cells.str.fullmatch(_GROUPED.format(mark=group) + rf"({re.escape(mark)}\d*)?")
        plain = cells.where(~grouped, cells.str.replace(group, "", regex=True))
        wrong_mark = plain.str.contains("." if mark == "," else ",", regex=False)
        plain = plain.str.replace(",", ".")
        if (bad := wrong_mark | ~plain.str.fullmatch(_PLAIN)).any():
            raise self.refuse(
                column,
                self.cells[column][bad.index[bad]],
                "is not a number; correct it, or declare it with --missing (missing= in Python)",
            )
        return plain

    def numbers(self, name: str, unit: str | None = None) -> NDArray[np.float64]:
        """A column in our units, with NaN where it is missing. `unit` overrides one in the header."""
        column = self.find(name)
        plain = self._plain(column, self._present(column)).str.removeprefix("+")
        values = plain.astype("float64[pyarrow]").reindex(self.cells.index).to_numpy(float, na_value=np.nan)
        codes = [float(code) for code in self.missing if re.fullmatch(_PLAIN, str(code))]
        factor, offset = conversion(unit, split_header(column)[1])
        if np.isinf(values).any():
            raise self.refuse(column, self.cells[column][np.isinf(values)], "is too large")
        return np.asarray(np.where(np.isin(values, codes), np.nan, values) * factor + offset)

    def time_columns(self, name: str) -> list[str]:
        """That column or, if it is one of a date and a time of day side by side, both."""
        place = self.columns.index(self.find(name))
        for date, clock in pairwise(self.columns[max(place - 1, 0) : place + 2]):
            if not _CLOCK_NAME.match(clock):
                continue
            dates, clocks = (self._present(self.find(column)).iloc[:_SAMPLE_ROWS] for column in (date, clock))
            whole_days = len(dates) and dates.str.removesuffix(" 00:00:00").str.fullmatch(r"[^:]{6,}").all()
            if whole_days and len(clocks) and clocks.str.match(r"\d\d?:\d\d").all():
                return [date, clock]
        return [self.columns[place]]

    def _written_times(self, names: Sequence[str], optional: bool, day_first: bool | None) -> tuple[pd.Series, Any]:
        date, *clock = self.time_columns(names[0]) if len(names) == 1 else map(self.find, names)
        cells = self._present(date) if optional else self.cells[date]
        if clock:
            of_day = self._present(clock[0]) if optional else self.cells[clock[0]]
            cells = cells[cells.index.isin(of_day.index)]
            since = parse_clock(of_day, partial(self.refuse, clock[0]))[cells.index]
        written, to_utc = parse_times(cells, day_first, partial(self.refuse, date))
        if to_utc is None and any(map(_UTC_NAME.search, (date, *clock))):
            to_utc = pd.Timedelta(0)
        return written + since if clock else written, to_utc

    def _as_index(self, times: pd.Series) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(times.reindex(self.cells.index), name="time").as_unit("us")

    def times(
        self, *names: str, optional: bool = False, day_first: bool | None = None, timezone: str | None = None
    ) -> pd.DatetimeIndex:
        """The times in one column, or in a date column and a time column. If `optional`, a missing one is NaT."""
        written, utc = self.both_times(*names, optional=optional, day_first=day_first)
        return written if utc is None or not timezone else on_the_clock(utc, timezone)

    def both_times(
        self, *names: str, optional: bool = False, day_first: bool | None = None
    ) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex | None]:
        """As written; and in UTC, if an offset, a header or their being Unix times ties them to it."""
        written, to_utc = self._written_times(names, optional, day_first)
        return self._as_index(written), None if to_utc is None else self._as_index(written + to_utc)

    def local_times(self, *names: str, day_first: bool | None, timezone: str | None) -> pd.DatetimeIndex:
        """`times`, for a use in which the hour of the day matters, so that UTC will not do."""
        written, utc = self.both_times(*names, day_first=day_first)
        if utc is not None and not timezone and utc.equals(written):
            raise InputError(f"{self.path} has times in UTC. Give the site's --timezone, such as Asia/Seoul or UTC.")
        return written if utc is None or not timezone else on_the_clock(utc, timezone)

    def clock(self, name: str) -> pd.TimedeltaIndex:
        """A column of times of day."""
        column = self.find(name)
        return pd.TimedeltaIndex(parse_clock(self.cells[column], partial(self.refuse, column)))
