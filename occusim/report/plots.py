"""Plots, each returned as SVG text."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

GREY, BLUE, ORANGE, GREEN, PURPLE, RED = "#9aa5b1", "#1f6fb2", "#e08a1e", "#3a9b6b", "#8860b0", "#c8463d"
COLOURS = GREY, BLUE, ORANGE, GREEN, PURPLE, RED
_MOST_DOTS = 400
_THOUSANDS = StrMethodFormatter("{x:,.10g}")
_WIDTH_IN = 10.0
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "date.converter": "concise",
    "savefig.dpi": 150,
    "lines.linewidth": 1.2,
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "occusim",
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}


@dataclass
class Canvas:
    figure: Figure
    axes: Any
    svg: str = ""


@contextmanager
def canvas(rows: int, columns: int, row_height_in: float, right: float = 0.98, gap_in: float = 0.6) -> Iterator[Canvas]:
    """A grid of axes with fixed margins, which draws far faster than an automatic layout."""
    height = rows * row_height_in + 0.4
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH_IN, height))
        figure.subplots_adjust(0.075, 0.45 / height, right, 1 - 0.4 / height, 0.25, gap_in / (row_height_in - gap_in))
        drawn = Canvas(figure, figure.subplots(rows, columns, squeeze=False))
        yield drawn
        buffer = io.StringIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
        drawn.svg = buffer.getvalue()[buffer.getvalue().index("<svg") :]


def paired_bars(panels: Mapping[str, pd.DataFrame]) -> str:
    """A panel for each table, with a group of bars for each of its rows."""
    with canvas(1, len(panels), 2.7) as drawn:
        for axes, (title, table) in zip(drawn.axes[0], panels.items(), strict=True):
            positions, width = np.arange(len(table)), 0.8 / table.shape[1]
            for index, (name, colour) in enumerate(zip(table, COLOURS, strict=False)):
                axes.bar(positions - 0.4 + width * (index + 0.5), table[name], width, color=colour, label=name)
            every = -(-len(table) // 12)
            axes.set_xticks(positions[::every], table.index[::every], fontsize=8)
            axes.set(title=title, ylim=(0, 1.2 * table.to_numpy().max(initial=0) or 1))
            axes.yaxis.set(major_locator=MaxNLocator(5), major_formatter=_THOUSANDS)
        drawn.axes[0, -1].legend(loc="upper center", ncols=3)
    return drawn.svg


def heat_maps(series: Mapping[str, pd.Series]) -> str:
    """A day-by-hour map of each series, which covers whole days."""
    with canvas(len(series), 1, 1.7, right=0.91) as drawn:
        for axes, (title, values) in zip(drawn.axes[:, 0], series.items(), strict=True):
            times = pd.DatetimeIndex(values.index)
            days = times[(times.hour == 0) & (times.minute == 0)]
            grid = values.to_numpy().reshape(len(days), -1).T
            reach = max(float(np.abs(grid).max()), 1e-6)
            colours, low = (
                ("RdBu_r", -reach) if grid.min() < -1e-9 else ("Blues", grid.min() if grid.min() < reach else 0)
            )
            image = axes.imshow(
                grid, colours, aspect="auto", interpolation="none", vmin=low, vmax=reach, extent=(0, len(days), 24, 0)
            )
            long = len(days) > 62
            ticks = np.flatnonzero(days.day == 1) if long else np.arange(len(days))
            ticks = ticks[:: -(-len(ticks) // 12)]
            axes.set_xticks(ticks, days[ticks].strftime("%b" if long else "%d %b"))
            axes.set(title=title, yticks=(0, 12, 24), ylabel="Hour")
            box = axes.get_position()
            bar = drawn.figure.add_axes((0.92, box.y0, 0.012, box.height))
            drawn.figure.colorbar(image, bar, ticks=MaxNLocator(3, steps=(1, 2, 5, 10)))
    return drawn.svg


Line = tuple[str, str, pd.Series]  # Label, colour, values.


def curves(
    panels: Mapping[str, Sequence[Line]],
    columns: int,
    *,
    row_height_in: float = 2.1,
    hours: bool = False,
    every_legend: bool = False,
) -> str:
    """A grid of panels whose lines are drawn against their index, from zero up."""
    with canvas(-(-len(panels) // columns), columns, row_height_in, gap_in=0.75) as drawn:
        for axes in drawn.axes.flat[len(panels) :]:
            axes.remove()
        for axes, (title, lines) in zip(drawn.axes.flat, panels.items(), strict=False):
            for name, colour, values in lines:
                axes.plot(values.index, values.to_numpy(), color=colour, label=name)
            axes.set_title(title, fontsize=8.5)
            legend = every_legend or axes is drawn.axes[0, 0]
            top = (1.1 + 0.3 * legend) * axes.get_ylim()[1] if hours else None
            axes.set_ylim(min(0, *(line[2].min() for line in lines)), top)
            axes.yaxis.set(major_locator=MaxNLocator(4, steps=(1, 2, 5, 10)), major_formatter=_THOUSANDS)
            if hours:
                axes.set(xlim=(0, 24), xticks=range(0, 25, 6))
            if legend:
                axes.legend(fontsize=8, handlelength=1)
    return drawn.svg


def surfaces(panels: Mapping[str, tuple[pd.DataFrame, tuple[float, ...]]]) -> str:
    """A map of each grid's scores, with a star on the given (row, column) labels."""
    with canvas(-(-len(panels) // 2), 2, 3.0, right=0.96, gap_in=0.8) as drawn:
        for axes in drawn.axes.flat[len(panels) :]:
            axes.remove()
        for axes, (title, (grid, (row, column))) in zip(drawn.axes.flat, panels.items(), strict=False):
            image = axes.imshow(grid, "Blues", aspect="auto", origin="lower", vmin=np.quantile(grid, 0.2))
            axes.plot(grid.columns.get_loc(column), grid.index.get_loc(row), "*", color=ORANGE, markersize=15)
            axes.set_xticks(range(grid.shape[1]), [f"{value:g}" for value in grid.columns], fontsize=6.5)
            axes.set_yticks(range(grid.shape[0]), [f"{value:g}" for value in grid.index], fontsize=7)
            axes.set(title=title, xlabel=grid.columns.name, ylabel=grid.index.name)
            drawn.figure.colorbar(image, ax=axes, ticks=MaxNLocator(4))
    return drawn.svg


def _bands(axes: Any, bands: Sequence[Line], steps: slice) -> None:
    """A strip for each device, filled to the share that is on."""
    for row, (_, colour, values) in enumerate(bands):
        shares = values.to_numpy()[steps]
        axes.fill_between(np.arange(len(shares)), -row, 0.8 * shares - row, step="post", color=colour, linewidth=0)
    axes.set_yticks(0.4 - np.arange(len(bands)), [name for name, _, _ in bands])
    axes.set_ylim(0.9 - len(bands), 0.9)


def weeks(columns: Mapping[str, slice], rows: Mapping[str, Sequence[Line]], bands: Sequence[Line] = ()) -> str:
    """The same lines over each stretch of steps, side by side, with strips for devices below."""
    titles = [*rows, *(["Open, down or on"] if bands else [])]
    index = next(iter(rows.values()))[0][2].index
    with canvas(len(titles), len(columns), 1.6, right=0.89, gap_in=0.42) as drawn:
        for column, (heading, steps) in enumerate(columns.items()):
            times = pd.DatetimeIndex(index[steps])
            midnights = np.flatnonzero((times.hour == 0) & (times.minute == 0))
            for axes, title in zip(drawn.axes[:, column], titles, strict=True):
                axes.set(xlim=(0, len(times)), title=f"{heading}: {title}" if title == titles[0] else title, xticks=())
                for name, colour, values in rows.get(title, ()):
                    axes.plot(values.to_numpy()[steps], color=colour, label=name)
                    axes.yaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
                if column == len(columns) - 1 and len(rows.get(title, ())) > 1:
                    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handlelength=1)
            drawn.axes[-1, column].set_xticks(midnights, times[midnights].strftime("%a"), ha="left")
            if bands:
                _bands(drawn.axes[-1, column], bands, steps)
    return drawn.svg


def _make_room_for_labels(figure: Figure, labels: Iterable[str], columns: int = 1) -> None:
    """Widen the margin left of the first, or of each, column of panels."""
    margin = min(0.03 + 0.0068 * max(map(len, labels), default=0), 0.3)
    figure.subplots_adjust(
        left=margin, wspace=0.15 if columns == 1 else margin / max((1 - columns * margin) / columns, 0.1)
    )


def _short(label: object) -> str:
    return str(label) if len(str(label)) <= 40 else f"{str(label)[:16]}…{str(label)[-23:]}"


def spreads(panels: Mapping[str, Mapping[str, tuple[pd.Series, float]]]) -> str:
    """For each name, a box and dots of its values, and a mark at one value for comparison."""
    names = [_short(name) for name in next(iter(panels.values()))]
    with canvas(1, len(panels), 0.9 + 0.42 * len(names)) as drawn:
        _make_room_for_labels(drawn.figure, names)
        for axes, (title, rows) in zip(drawn.axes[0], panels.items(), strict=True):
            for row, (values, mark) in enumerate(rows.values()):
                dots = values.dropna().to_numpy()[:_MOST_DOTS]
                heights = row + 0.5 * (np.arange(len(dots)) * 0.618 % 1 - 0.5)
                low, middle, high = values.quantile([0.25, 0.5, 0.75])
                axes.barh(row, high - low, 0.7, low, color="#dbe7f3")
                axes.plot(dots, heights, ".", color=BLUE, markersize=3.5, alpha=0.6)
                axes.vlines([middle, mark], row - 0.35, row + 0.35, [BLUE, ORANGE], linewidth=[1, 2.5])
            axes.use_sticky_edges = False
            axes.set(title=title, ylim=(len(rows) - 0.5, -0.5))
            axes.set_yticks(range(len(rows)), names if axes is drawn.axes[0, 0] else [""] * len(rows))
            axes.xaxis.set(major_locator=MaxNLocator(10 // len(panels) + 1), major_formatter=_THOUSANDS)
    return drawn.svg


def ranked_bars(panels: Mapping[str, pd.Series]) -> str:
    """A horizontal bar for each value, the first on top."""
    with canvas(1, len(panels), 0.8 + 0.24 * max(map(len, panels.values()))) as drawn:
        _make_room_for_labels(
            drawn.figure, (_short(name) for each in panels.values() for name in each.index), len(panels)
        )
        for axes, (title, values) in zip(drawn.axes[0], panels.items(), strict=True):
            bars = axes.barh(range(len(values)), values, color=BLUE)
            axes.bar_label(bars, fmt="%.2f" if values.abs().max() <= 1 else "%.1f", padding=2, fontsize=8)
            axes.set_yticks(range(len(values)), map(_short, values.index))
            axes.set(title=title, ylim=(len(values) - 0.5, -0.5), xmargin=0.12)
    return drawn.svg


def bands(panels: Mapping[str, pd.DataFrame]) -> str:
    """Each table's column `mean` against its index, within its columns `low` and `high`."""
    with canvas(1, len(panels), 2.5) as drawn:
        for axes, (title, table) in zip(drawn.axes[0], panels.items(), strict=True):
            axes.fill_between(table.index, table["low"], table["high"], color="#dbe7f3")
            axes.plot(table.index, table["mean"], ".-", color=BLUE)
            axes.set(title=title, xlabel=table.index.name)
            axes.yaxis.set(major_locator=MaxNLocator(5), major_formatter=_THOUSANDS)
    return drawn.svg


def agreement(reference: ArrayLike, predicted: ArrayLike, unit: str) -> str:
    """The prediction, and then the residual, against the reference."""
    y, s = np.asarray(reference), np.asarray(predicted)
    style: Any = {"color": BLUE, "markersize": 7 if len(y) < 100 else 3, "alpha": 1 if len(y) < 100 else 0.4}
    with canvas(1, 2, 3.0) as drawn:
        for axes, values, title, slope in zip(
            drawn.axes[0], (s, y - s), ("Predicted", "Reference less predicted"), (1, 0), strict=True
        ):
            axes.plot(y, values, ".", rasterized=len(y) > 1000, **style)
            axes.axline((y.mean(), slope * y.mean()), slope=slope, color=GREY, linewidth=0.8)
            axes.set(title=f"{title}{unit}", xlabel=f"Reference{unit}")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set(major_locator=MaxNLocator(6), major_formatter=_THOUSANDS)
    return drawn.svg


def clouds(named: Mapping[str, tuple[pd.Series, pd.Series]], x_label: str, y_label: str) -> str:
    """Each name's points, and a large mark at their mean."""
    with canvas(1, 1, 3.6, right=0.75) as drawn:
        axes = drawn.axes[0, 0]
        for (name, (x, y)), colour in zip(named.items(), cycle(COLOURS), strict=False):
            axes.plot(x, y, ".", color=colour, alpha=0.6)
            axes.plot(x.mean(), y.mean(), "D", color=colour, markersize=9, markeredgecolor="white", label=_short(name))
        axes.set(title=y_label, xlabel=x_label)
        axes.yaxis.set_major_formatter(_THOUSANDS)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return drawn.svg
