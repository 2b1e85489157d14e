"""Meters that show a running total."""

import numpy as np
import pandas as pd


def increments(readings: pd.Series) -> pd.Series | None:
    """What is used from each of some readings, indexed by time, to the next; or None if they are no running total.

    It may start again each day. After any other fall, as when a meter is replaced, the use is not known.
    """
    known = readings.dropna()
    days, following = pd.DatetimeIndex(known.index).normalize().to_series(), known.shift(-1)
    changes = following - known
    new_day = (days != days.shift(-1)).to_numpy()
    resets = (changes < 0) & (new_day | np.roll(new_day, 1))
    # With a few readings a day, any series falls only round midnight. So may a schedule, but from the same level.
    resets &= new_day.mean() < 0.1 and known[resets].nunique() > max(resets.sum() / 2, 2)
    falls, rises = (changes < 0) & ~resets, (changes > 0).sum()
    if falls.sum() > min(1 + 0.001 * len(known), rises / 20) or rises <= max(0.005 * len(known), 1.5 * resets.sum()):
        return None
    before = known.where(falls).ffill().shift()
    rebounds = (known < before) & (following >= before) & (changes > before / 2)  # As after a dropout to zero.
    return changes.where(changes >= 0, following.where(resets)).mask(rebounds)
