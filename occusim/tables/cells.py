"""From a file to a grid of text cells, with its header found."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.errors import InputError, suggestion
from occusim.files import decode, read_bytes

MAX_TABLE_BYTES = 2_000_000_000
MAX_COLUMNS = 16_384
_SAMPLE_LINES = 200
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A number, a date or a time, as opposed to a name.
_VALUE = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?|\d{1,4}[-/.:]\d{1,2}([-/.:]\d.*)?", re.IGNORECASE)
_TIME = re.compile(r"(date|time|stamp|month|[ /_])+", re.IGNORECASE)  # Tells the header from notes of as many cells.
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|annual( total)?|합계|合計|合计):?", re.IGNORECASE)


def _unzipped(data: bytes, path: Path) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_TABLE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}. Copy it again.") from None
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_TABLE_BYTES / 1e9:g} GB.")
    return data


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype("string[pyarrow]").fillna("")


def _parquet(data: bytes, path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is a damaged Parquet file: {error}") from None
    return frame_cells(frame)


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed table as text cells. A labelled index becomes columns."""
    frame = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()
    return _as_text(frame).set_axis(pd.RangeIndex(1, len(frame) + 1)).rename(columns=str)


def _unmistakable(cell: object) -> object:
    """A true number such as 1.125 must not look like text with a thousands separator."""
    return f"{cell}0" if isinstance(cell, float) and re.fullmatch(r"-?\d+\.\d{3}", str(cell)) else cell


def _sheet(data: bytes, path: Path, sheet: str | None) -> pd.DataFrame:
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine")
    except (CalamineError, OSError, ValueError) as error:
        raise InputError(f"{path} is not a workbook that can be read: {error}") from None
    filled = {name: frame for name, frame in sheets.items() if not frame.empty}
    if sheet is None:  # A sheet of notes has one column, or no numbers.
        tables = {
            n: f
            for n, f in filled.items()
            if f.shape[1] > 1 and f.iloc[:_SAMPLE_LINES].map(lambda c: bool(_VALUE.fullmatch(str(c)))).any(axis=None)
        }
        filled = tables or filled
    chosen = [frame for name, frame in filled.items() if sheet is None or name.casefold() == sheet.casefold()]
    if len(chosen) != 1 and filled:
        problem = f"has no sheet {sheet!r}" if sheet else "has several sheets, so name one"
        raise InputError(f"{path} {problem}. {suggestion(sheet or '', filled)}")
    return _as_text(chosen[0].map(_unmistakable)) if chosen else pd.DataFrame()


def _separator(lines: list[str]) -> str:
    """The one that splits most lines into the same number of cells. A comma may be a decimal mark, so it comes last."""

    def agreement(separator: str) -> int:
        widths = Counter(
            len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if len(row) > 1
        )
        return max(widths.values(), default=0)

    best = max("\t;|,", key=agreement)
    if 2 * agreement(best) >= len(lines):
        lone_name = best == "," and "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in lines[1:])
        return ";" if lone_name else best
    return " " if agreement(" ") == len(lines) and not any(":" in line for line in lines) else ";"


def _delimited(text: str, path: Path) -> tuple[pd.DataFrame, str]:
    lines = [line.strip(" ") for line in text[:2_000_000].splitlines()[:_SAMPLE_LINES] if line.strip()]
    try:
        stated = re.fullmatch(r'"?sep=(.)"?', lines[0]) if lines else None
        separator = stated[1] if stated else _separator(lines) if lines else ","
        width = max(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)), default=1)
        if width > MAX_COLUMNS:
            raise InputError(f"{path} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(width + 1),
            index_col=False,
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{path} is not a regular table: {str(error).split('error: ')[-1].strip()}.") from None
    return grid.fillna(""), separator


def _header_row(grid: pd.DataFrame) -> int:
    """The first row that is about as full as the data, and so below any titles and notes."""
    sample = grid.iloc[:_SAMPLE_LINES]
    filled = (sample != "").sum(axis=1).to_numpy()
    values = sample.map(lambda cell: bool(_VALUE.fullmatch(cell))).sum(axis=1).to_numpy()
    usual = Counter(filled[values > 0] if values.any() else filled).most_common(1)[0][0]
    full = filled >= max(usual - (usual > 2), 1)
    like_data = full & (values > 0) & (values >= pd.Series(values[values > 0]).median() / 2)
    only_names = (
        full & (values == 0) & (sample.iloc[:, 0] != "").to_numpy(bool) & (sample.nunique(axis=1).to_numpy() > 1)
    )
    lasting = like_data & ~np.append(only_names[1:], False)  # A title may hold a number too, but names follow it.
    first_data = int((lasting if lasting.any() else like_data).argmax())
    names = [row for row in range(first_data if values.any() else len(sample)) if full[row] and not like_data[row]]
    above = max(first_data - 1, 0)
    if not names and sample.iloc[above, 0] == "" and filled[above] == usual - 1:
        return above  # pandas leaves its index with no name.
    return (
        max(names, key=lambda row: (filled[row], bool(_TIME.fullmatch(str(sample.iloc[row, 0])))))
        if names
        else first_data
    )


def _with_header(grid: pd.DataFrame, path: Path) -> pd.DataFrame:
    grid = grid.apply(lambda column: column.str.strip())
    filled = grid != ""
    comment = grid[grid.columns[0]].str.match(r"#(?!N/A|VALUE|DIV|REF|NUM|NAME)") if grid.size else False
    grid = grid.loc[filled.any(axis=1) & ~(comment & (filled.sum(axis=1) < filled.any().sum())), filled.any()]
    if grid.empty:
        raise InputError(f"{path} is empty.")
    grid = grid.iloc[_header_row(grid) :]
    grid = grid.loc[:, (grid != "").any()]
    first = [str(cell) for cell in grid.iloc[0]]
    below = [bool(_VALUE.fullmatch(cell)) for cell in grid.iloc[1:_SAMPLE_LINES, 0]]
    heads_values = (
        (first[0][:1].isalpha() or first == ["", "0"]) and len(below) > 1 and all(below[:-1])
    )  # "Month,2023", to "Total".
    if 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in first) >= len(first) and not heads_values:
        return grid.set_axis([str(number + 1) for number in range(len(first))], axis=1)
    rows = grid.iloc[1:]
    if first[-1] == "" and len(first) > 1:
        if not (rows.iloc[:, -1] != "").all() or not rows.iloc[:, 0].is_unique:
            line = rows.index[(rows.iloc[:, -1] != "").to_numpy().argmax()]
            raise InputError(f"{path}, row {line}: more cells than the header has names. Is a comma not quoted?")
        if not rows.iloc[:, 0].str.fullmatch(r"\d+").all():
            raise InputError(f"{path}: the rows have one more cell than the header has names. Name the last column.")
        first = ["", *first[:-1]]  # R writes row numbers, and no name above them.
    rows = rows[~(rows.iloc[:, :2] == list(grid.iloc[0, :2])).all(axis=1)]  # Joined files repeat the header.
    if len(rows) > 1 and _TOTAL.fullmatch(next(str(cell) for cell in rows.iloc[-1] if cell != "")):
        rows = rows.iloc[:-1]
    return rows.set_axis([" ".join(name.split()) or str(number + 1) for number, name in enumerate(first)], axis=1)


def read_cells(path: Path, sheet: str | None = None) -> tuple[pd.DataFrame, str]:
    """The file's text cells, indexed by their row in the file, and its separator ("" if it has typed cells)."""
    data = read_bytes(path, "table", MAX_TABLE_BYTES)
    data = _unzipped(data, path) if data.startswith(b"\x1f\x8b") else data
    if data.startswith(b"PAR1"):
        return _parquet(data, path), ""
    grid, separator = (
        (_sheet(data, path, sheet), "") if data.startswith(_WORKBOOK_MAGIC) else _delimited(decode(data, path)[0], path)
    )
    grid.index += 1
    return _with_header(grid, path), separator
