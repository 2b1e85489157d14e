"""Fit models to the user's own data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from occusim.errors import InputError
from occusim.files import new_folder
from occusim.learn.presence import PresenceFit, fit_days
from occusim.learn.presence_log import Days, read_log


def train_presence(
    data: str | Path | Sequence[str | Path] | pd.Series,
    *,
    time: str | None = None,
    count: str | None = None,
    out: str | Path | None = None,
    step_min: int = 10,
    on_change: bool = False,
    holidays: Iterable[str] = (),
    **reading: Any,
) -> PresenceFit:
    """Fit a presence model to one room's or one home's sensor or head-count log.

    Parameters
    ----------
    data
        One or more tables with the columns `time` and `count`, or head counts indexed by local time.
    out
        A new folder for `model.json` and the report.
    on_change
        The log has a row only when the count changes. That is assumed if hardly any row repeats the last.
    holidays
        Dates, such as "2024-12-25", that are days off although they fall in the week.
    reading
        `day` (a date column, or a label for each day), `weekday` (with such labels; 0 is Monday),
        and `missing`, `day_first`, `decimal`, `timezone` and `sheet` as in `read_table`.
    """
    if isinstance(data, pd.Series):
        log, name = data, str(data.name or "presence")
    elif time is None or count is None:
        raise InputError("Name the log's time column and its count column.")
    else:
        paths = [data] if isinstance(data, str | Path) else list(data)
        log, name = read_log(paths, time, count, **reading), Path(paths[0]).name.split(".")[0] or "presence"
    fit = fit_days(Days.of(log, step_min, on_change=on_change, holidays=holidays), name)
    if out is not None:
        from occusim.report.presence import write_presence_report

        with new_folder(Path(out)) as folder:
            fit.model.save(folder / "model.json")
            write_presence_report(fit, folder / "report.html")
    return fit
