"""A feed-forward network as data, evaluated on whole tables with NumPy alone."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from threadpoolctl import ThreadpoolController

from occusim.models.learned import Layer, output_width
from occusim.models.schema import Schema

_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "logistic": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
}
_ROWS_AT_ONCE = 1024  # Keeps each layer's values in the processor's cache.
_thread_pools = cache(ThreadpoolController)


class Dense(Schema):
    layers: tuple[Layer, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        output_width(self.layers, max(len(self.layers[0].weights), 1))
        return self

    @classmethod
    def of(cls, layers: Iterable[tuple[Any, Any, str]], offset: Any = 0.0, scale: Any = 1.0) -> Self:
        """From (weights, biases, activation) that were fitted to `(inputs - offset) / scale`."""
        (weights, biases, activation), *rest = ((np.asarray(w, float), np.asarray(b, float), a) for w, b, a in layers)
        weights = weights / np.broadcast_to(scale, len(weights))[:, None]
        first = weights, biases - np.broadcast_to(offset, len(weights)) @ weights, activation
        return cls(layers=[Layer(weights=w.tolist(), biases=b.tolist(), activation=a) for w, b, a in (first, *rest)])

    def scaled(self, scale: Any, offset: Any) -> "Dense":
        """The network whose outputs are `scale` times these, plus `offset`. The last layer must be linear."""
        last = self.layers[-1]
        weights, biases = np.multiply(last.weights, scale), np.multiply(last.biases, scale) + offset
        return Dense(layers=[*self.layers[:-1], Layer(weights=weights.tolist(), biases=biases.tolist())])

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of inputs and outputs."""
        return len(self.layers[0].weights), len(self.layers[-1].biases)

    @cached_property
    def _arrays(self) -> dict[Any, list[tuple[Any, Any]]]:
        return {
            np.dtype(kind): [(np.array(layer.weights, kind), np.array(layer.biases, kind)) for layer in self.layers]
            for kind in (np.float32, np.float64)
        }

    def __call__(self, table: NDArray[Any]) -> NDArray[Any]:
        """The outputs for each row, in the table's own precision."""
        outputs = np.empty((len(table), self.shape[1]), table.dtype)
        # BLAS threads wait for each other, which makes products this small ten times slower if one core is busy.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for first in range(0, len(table), _ROWS_AT_ONCE):
                values = table[first : first + _ROWS_AT_ONCE]
                for layer, (weights, biases) in zip(self.layers, self._arrays[table.dtype], strict=True):
                    values = values @ weights
                    values += biases
                    values = _ACTIVATIONS[layer.activation](values)
                outputs[first : first + _ROWS_AT_ONCE] = values
        return outputs
