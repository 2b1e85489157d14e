"""Mean skin and clothing temperatures from radiometric images."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.tables import Table

Region = tuple[int, int, int, int]  # The first and last column, and then row, counting from 1 at the top left.
_STAMP = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)(?:[-_.:]?(\d\d))?")
_PLAUSIBLE_C = (0.0, 60.0)
# Degrees for each count, with the offset, in the usual integer formats and in floats.
_INTEGER_CODINGS, _FLOAT_CODINGS = ((0.01, -273.15), (0.04, -273.15)), ((1.0, 0.0), (1.0, -273.15))
_ARRAY_SIDE, MAX_PIXELS = 8, 50_000_000


def _tiff(path: Path) -> np.ndarray:
    from PIL import Image

    try:
        with Image.open(path) as image:
            if image.mode not in ("F", "I") and not image.mode.startswith("I;16"):
                raise InputError(
                    f"{path} is a picture, with no temperatures. Export it as a radiometric TIFF or as CSV."
                )
            if getattr(image, "n_frames", 1) > 1 or image.width * image.height > MAX_PIXELS:
                raise InputError(
                    f"{path} must be one image of at most {MAX_PIXELS:,} pixels. Export its frames one by one."
                )
            return np.asarray(image)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {path}: {error}.") from None


def _without_numbering(values: np.ndarray) -> np.ndarray:
    """Drop a first row that only counts the columns. Its corner may be empty."""
    counts = values.shape[1] > 2 and (np.diff(values[0, 1:]) == 1).all() and values[0, 1] in (0, 1, 2)
    return values[int(counts) :]


def _frames(path: Path, reading: dict[str, Any]) -> Iterator[tuple[Any, np.ndarray]]:
    """Each image's time and values. A log of an 8 x 8 array has a time and 64 values in each row."""
    stamp = _STAMP.search(path.stem)
    time = pd.to_datetime("".join(part or "00" for part in stamp.groups()), errors="coerce") if stamp else pd.NaT
    if path.suffix.casefold() in (".tif", ".tiff"):
        yield time, _tiff(path)
        return
    table = Table.read(path, **reading)
    pixels = [name for name in table.columns if table.is_numeric(name)]
    values = np.column_stack([table.numbers(name) for name in pixels or table.columns])
    if len(table.columns) == _ARRAY_SIDE**2 + 1 and (len(pixels) == _ARRAY_SIDE**2 or values[0, 0] > 1e8):
        frames = values[:, -(_ARRAY_SIDE**2) :].reshape(-1, _ARRAY_SIDE, _ARRAY_SIDE)
        yield from zip(table.times(table.columns[0]), frames, strict=True)
    else:
        values = _without_numbering(_without_numbering(values).T).T
        yield time, values.reshape(_ARRAY_SIDE, -1) if values.shape == (1, _ARRAY_SIDE**2) else values


def _in_celsius(path: Path, values: np.ndarray, coding: tuple[float, float] | None) -> np.ndarray:
    usual = _INTEGER_CODINGS if values.dtype.kind in "iu" else _FLOAT_CODINGS
    middle = float(np.nanmedian(values))
    for scale, offset in [coding] if coding else usual:
        if _PLAUSIBLE_C[0] < middle * scale + offset < _PLAUSIBLE_C[1]:
            return values * float(scale) + offset
    raise InputError(
        f"{path} has values round {middle:g}, which are no room's in °C. Give the --scale and --offset that "
        "make them so."
    )


def _mean(path: Path, image: np.ndarray, name: str, region: Region) -> float:
    left, right, top, bottom = region
    if not (1 <= left <= right <= image.shape[1] and 1 <= top <= bottom <= image.shape[0]):
        raise InputError(
            f"The region {name} {region} does not lie within the {image.shape[1]} columns and "
            f"{image.shape[0]} rows of {path}."
        )
    return float(np.nanmean(image[top - 1 : bottom, left - 1 : right]))


def read_thermal_images(
    images: Sequence[str | Path],
    regions: Mapping[str, Region],
    *,
    scale: float | None = None,
    offset: float = 0.0,
    **reading: Any,
) -> pd.DataFrame:
    """A row for each image, with its time and the mean °C of each region, as a log for `train_comfort`.

    Parameters
    ----------
    images
        Radiometric TIFFs or tables of temperatures, with a time such as 2024-03-11_0950 in their names;
        or logs of an 8 x 8 array.
    regions
        By name, such as "temp_skin": the first and last column, then the first and last row, from 1 at the top left.
    scale, offset
        What turns the values into °C, if they are not °C, K, or counts of 0.01 or 0.04 K.
    """
    rows, coding = [], None if scale is None and not offset else (scale or 1.0, offset)
    for path in map(Path, images):
        for time, values in _frames(path, reading):
            if pd.isna(time):
                raise InputError(f"{path} needs its time in its name, such as 2024-03-11_0950{path.suffix}.")
            image = _in_celsius(path, values, coding)
            rows.append({"time": time} | {name: _mean(path, image, name, region) for name, region in regions.items()})
    if not rows or not regions:
        raise InputError("Give at least one image and one region.")
    return pd.DataFrame(rows).sort_values("time", kind="stable", ignore_index=True)
