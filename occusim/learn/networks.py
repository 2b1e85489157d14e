"""Fit feed-forward networks with torch: small ones by Levenberg-Marquardt, large tables by Adam."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from occusim.errors import InputError, optional_module
from occusim.models.dense import Dense
from occusim.occupants.calendar import Floats

MAX_MARQUARDT_WEIGHTS = 12_000
_JACOBIAN_ROWS = 2048
# MATLAB's `trainlm`, which the papers use: the damping's start, step and limit, and the patience on validation.
_FIRST_DAMPING, _DAMPING_STEP, _MOST_DAMPING, _PATIENCE = 1e-3, 10.0, 1e10, 6


@contextmanager
def single_threaded_torch(seed: int) -> Iterator[Any]:
    """On networks this small, threads only wait for each other, and for very long on a busy computer."""
    torch = optional_module("torch", "learn")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=()):
            torch.manual_seed(seed)
            yield torch
    finally:
        torch.set_num_threads(threads)


class _Layers:
    """All weights in one vector. Each layer's matrix has its biases as the last row."""

    def __init__(self, torch: Any, widths: Sequence[int], activations: Sequence[str]) -> None:
        self._torch, self._activations = torch, activations
        self._shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(widths)]

    def start(self) -> Any:
        return self._torch.cat([self._torch.randn(shape).ravel() / math.sqrt(shape[0]) for shape in self._shapes])

    def matrices(self, weights: Any) -> list[Any]:
        parts = weights.split([math.prod(shape) for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def values(self, weights: Any, x: Any) -> list[Any]:
        """The inputs, and then each layer's outputs."""
        values = [x]
        for matrix, activation in zip(self.matrices(weights), self._activations, strict=True):
            z = self._torch.addmm(matrix[-1], values[-1], matrix[:-1])
            values.append(z.tanh() if activation == "tanh" else z.sigmoid() if activation == "logistic" else z)
        return values

    def jacobian(self, weights: Any, x: Any) -> Any:
        """The slope of each row's each output in each weight, by back-propagation."""
        torch, values, blocks = self._torch, self.values(weights, x), []
        slope = torch.eye(values[-1].shape[1], dtype=x.dtype).expand(len(x), -1, -1)
        for layer, matrix in reversed(list(enumerate(self.matrices(weights)))):
            out, activation = values[layer + 1][:, None], self._activations[layer]
            slope = slope * (
                1 - out * out if activation == "tanh" else out * (1 - out) if activation == "logistic" else 1
            )
            inputs = torch.nn.functional.pad(values[layer], (0, 1), value=1.0)
            blocks.append((inputs[:, None, :, None] * slope[:, :, None, :]).flatten(2))
            slope = slope @ matrix[:-1].T
        return torch.cat(blocks[::-1], dim=2).flatten(0, 1)

    def dense(self, weights: Any, offset: Any, scale: Any) -> Dense:
        parts = zip((matrix.detach().numpy() for matrix in self.matrices(weights)), self._activations, strict=True)
        return Dense.of(((matrix[:-1], matrix[-1], activation) for matrix, activation in parts), offset, scale)


def _step_solver(torch: Any, net: _Layers, weights: Any, x: Any, errors: Any, decay: float) -> Any:
    """A function from the damping to the step. With fewer errors than weights, the smaller dual system is solved."""
    if dual := errors.numel() < len(weights):
        jacobian = net.jacobian(weights, x)
        gram, gradient = jacobian @ jacobian.T, jacobian.T @ errors.ravel()
    else:
        gram, gradient = torch.zeros(len(weights), len(weights)), torch.zeros(len(weights))
        for rows, missed in zip(x.split(_JACOBIAN_ROWS), errors.split(_JACOBIAN_ROWS), strict=True):
            jacobian = net.jacobian(weights, rows)
            gram.addmm_(jacobian.T, jacobian)
            gradient += jacobian.T @ missed.ravel()

    def step(damping: float) -> Any:
        ridge = damping + decay
        factor, singular = torch.linalg.cholesky_ex(gram + ridge * torch.eye(len(gram)))
        if singular:
            return torch.zeros_like(weights)
        if not dual:
            return torch.cholesky_solve((gradient - decay * weights)[:, None], factor)[:, 0]
        shrink = decay / ridge * weights
        return jacobian.T @ torch.cholesky_solve((errors.ravel() + jacobian @ shrink)[:, None], factor)[:, 0] - shrink

    return step


def fit_marquardt(
    x: Floats,
    y: Floats,
    hidden: Sequence[tuple[int, str]],
    *,
    validation: tuple[Floats, Floats] | None = None,
    decay: float = 0.0,
    epochs: int = 1000,
    seed: int = 0,
) -> Dense:
    """Least squares with `hidden` (units, activation) layers and linear outputs, on inputs scaled to -1 to 1.

    Stops when no step helps or, with `validation`, at that set's best after six epochs without a better one.
    """
    low, high = x.min(axis=0), x.max(axis=0)
    offset, scale = (low + high) / 2, np.where(high > low, (high - low) / 2, 1)
    with single_threaded_torch(seed) as torch, torch.no_grad():
        net = _Layers(
            torch, [x.shape[1], *(units for units, _ in hidden), y.shape[1]], [*(a for _, a in hidden), "identity"]
        )
        weights = best = net.start()
        if len(weights) > MAX_MARQUARDT_WEIGHTS:
            raise InputError(f"That network has {len(weights):,} weights; the limit is {MAX_MARQUARDT_WEIGHTS:,}.")
        sets = [
            (torch.tensor((inputs - offset) / scale).float(), torch.tensor(outputs).float())
            for inputs, outputs in ((x, y), validation or (x, y))
        ]

        def missed(trial: Any, which: int = 0) -> Any:
            return sets[which][1] - net.values(trial, sets[which][0])[-1]

        def cost(trial: Any) -> float:
            return float(missed(trial).square().sum() + decay * trial.square().sum())

        damping, lowest, waited = _FIRST_DAMPING, math.inf, 0
        for _ in range(epochs):
            step, before = _step_solver(torch, net, weights, sets[0][0], missed(weights), decay), cost(weights)
            while damping < _MOST_DAMPING and not cost(trial := weights + step(damping)) < before:
                damping *= _DAMPING_STEP
            if damping >= _MOST_DAMPING:
                break
            weights, damping = trial, max(damping / _DAMPING_STEP, 1e-9)
            score = float(missed(weights, 1).square().sum()) if validation else cost(weights)
            best, lowest, waited = (weights, score, 0) if score < lowest * (1 - 1e-5) else (best, lowest, waited + 1)
            if waited >= _PATIENCE:
                break
        return net.dense(best, offset, scale)


def fit_correction(
    x: Floats, reach: Floats, y: Floats, weight: Floats, widths: Sequence[int], steps: int, seed: int = 0
) -> Dense:
    """A tanh network `f` for which `max(x[:, 0] + reach f(x), 0)` comes near `y`, by Adam on weighted squares."""
    offset, scale, batch = x[:200_000].mean(axis=0), x[:200_000].std(axis=0) + 1e-3, 1024
    with single_threaded_torch(seed) as torch:
        net = _Layers(torch, [x.shape[1], *widths, 1], [*["tanh"] * len(widths), "identity"])
        weights = net.start()
        net.matrices(weights)[-1].mul_(0.05)
        optimiser = torch.optim.Adam([weights.requires_grad_()], betas=(0.9, 0.99), fused=True)
        table, targets = torch.from_numpy(x), torch.from_numpy(np.column_stack([reach, y, weight]).astype(np.float32))
        centre, spread = torch.tensor(offset).float(), torch.tensor(scale).float()
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = 4e-3 * min((step + 1) / 200, 1 - step / steps)
            rows = torch.randint(len(x), (batch,))
            inputs, (reached, wanted, weighted) = table[rows], targets[rows].T
            estimate = inputs[:, 0] + reached * net.values(weights, (inputs - centre) / spread)[-1][:, 0]
            # Where there is no heating, any estimate under zero is right.
            error = torch.where(wanted > 0, estimate, estimate.relu()) - wanted
            optimiser.zero_grad()
            (weighted * error * error).mean().backward()
            optimiser.step()
        return net.dense(weights, offset, scale)
