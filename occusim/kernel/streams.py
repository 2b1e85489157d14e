"""Keyed random numbers. A draw is a pure function of a key and a counter, so order never matters."""

import math
from typing import Any

import numpy as np

from occusim.kernel.jit import kernel

# The increment and the two multipliers of SplitMix64 (Steele, Lea and Flood 2014).
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@kernel
def derive(key: int, counter: int) -> Any:
    """The key of the sub-stream `counter` of `key`; also 64 random bits."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return np.int64(bits ^ (bits >> np.uint64(31)))


@kernel
def uniform(key: int, counter: int) -> float:
    """A draw strictly between 0 and 1."""
    return (float(derive(key, counter) & 0xFFFFFFFFFFFFF) + 0.5) / 2.0**52


@kernel
def exponential(key: int, counter: int) -> float:
    """A draw with mean 1."""
    return -math.log(uniform(key, counter))


@kernel
def bell(key: int, counter: int) -> float:
    """A nearly normal draw with mean 0 and variance 1, within ±3.5: a sum of four uniform draws."""
    bits = derive(key, counter)
    total = (bits & 0xFFFF) + ((bits >> 16) & 0xFFFF) + ((bits >> 32) & 0xFFFF) + ((bits >> 48) & 0xFFFF)
    return (float(total) - 131070.0) * (math.sqrt(3.0) / 65536.0)


@kernel
def pick(shares: Any, count: int, draw: float) -> int:
    """The index that a uniform `draw` selects from `count` shares that add up to 1."""
    for index in range(count - 1):
        draw -= shares[index]
        if draw < 0.0:
            return index
    return count - 1


@kernel
def at_time(key: int, time: float) -> Any:
    """The sub-stream of `key` for the second that holds `time`."""
    return derive(key, int(time * 60.0 + 0.5))
