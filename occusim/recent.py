"""A small cache for things whose arguments cannot be hashed, as `functools.lru_cache` would need."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Made = TypeVar("Made")


class Recent:
    """Keeps the `size` things that were asked for last."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: dict[Hashable, Any] = {}

    def get(self, identity: Hashable, make: Callable[[], Made]) -> Made:
        found: Made | None = self._kept.pop(identity, None)
        self._kept[identity] = found = make() if found is None else found
        for stale in list(self._kept)[: -self._size]:
            self._kept.pop(stale, None)
        return found
