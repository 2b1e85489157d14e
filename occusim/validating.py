"""Judge a prediction against a reference by ASHRAE Guideline 14."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from occusim.arguments import several
from occusim.files import check_new_folder, new_folder, write_summary
from occusim.validation.pairing import Validation, compare
from occusim.validation.reading import Source, read_series
from occusim.validation.series import Stamps
from occusim.validation.timing import Reading


def validate(
    reference: Source,
    predicted: Source,
    *,
    out: str | Path | None = None,
    p: int = 1,
    reference_column: str | None = None,
    predicted_column: str | None = None,
    reference_unit: str | None = None,
    predicted_unit: str | None = None,
    reference_stamps: Stamps = "auto",
    predicted_stamps: Stamps = "auto",
    reference_sheet: str | None = None,
    predicted_sheet: str | None = None,
    timezone: str | None = None,
    typical_year: bool = False,
    missing: Iterable[str | float] = (),
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Validation:
    """Align two series by time, and give monthly and, where both allow, hourly metrics.

    Parameters
    ----------
    reference, predicted
        A table of meter readings or bills, EnergyPlus's SQL or CSV output, or a pandas series indexed by time.
    out
        A new folder for the report and the paired values.
    p
        The number of fitted parameters: 1 for a calibrated simulation.
    reference_column, reference_unit, reference_stamps
        Which series, if there are several; its unit, if the header has none; and whether a time is the
        "start" or the "end" of its interval. Likewise for the prediction.
    timezone
        The site's, such as "Asia/Seoul". Times in UTC or on the clock are moved to its standard time.
    typical_year
        Match the prediction by date, whatever its year. EnergyPlus's output always is.
    missing, day_first, decimal, reference_sheet, predicted_sheet
        As in `read_table`.
    """
    check_new_folder(out)
    options = {"missing": several(missing), "decimal": decimal}
    both = [
        read_series(source, Reading(role, column, unit, stamps, timezone, day_first), sheet=sheet, **options)
        for source, role, column, unit, stamps, sheet in (
            (reference, "reference", reference_column, reference_unit, reference_stamps, reference_sheet),
            (predicted, "predicted", predicted_column, predicted_unit, predicted_stamps, predicted_sheet),
        )
    ]
    result = compare(*both, p=p, timezone=timezone, typical_year=typical_year)
    if out is not None:
        from occusim.report.validation import write_validation_report

        with new_folder(Path(out)) as folder:
            write_validation_report(result, folder / "report.html")
            for name, pairs in result.pairs.items():
                pairs.to_csv(folder / f"{name}.csv")
            write_summary(folder / "validation.json", "validation", result.summary())
    return result
