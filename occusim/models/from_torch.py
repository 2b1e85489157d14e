"""A torch multi-layer perceptron as a predictor."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from occusim.errors import InputError
from occusim.models.from_sklearn import unsupported
from occusim.models.learned import Layer, Network
from occusim.models.predictors import Feature

_ACTIVATIONS = {"relu": "relu", "tanh": "tanh", "sigmoid": "logistic"}
_NO_EFFECT = ("dropout", "identity", "flatten", "squeeze")


def _operations(module: Any) -> Iterator[tuple[str, Any]]:
    """The name and the module, if any, of each step of the forward pass, which must be one chain."""
    import torch

    wrapped = torch.nn.Sequential(copy.deepcopy(module)).cpu().double().eval()
    try:
        first, *nodes = torch.fx.symbolic_trace(wrapped).graph.nodes
    except Exception as error:
        raise unsupported(f"the {type(module).__name__}, whose forward pass cannot be traced ({error})") from None
    for before, node in zip([first, *nodes], nodes, strict=False):
        if node.all_input_nodes != [before]:
            raise unsupported(f"the {type(module).__name__}, which branches at {node.name!r}")
        if node.op == "call_module":
            yield type(step := wrapped.get_submodule(node.target)).__name__, step
        elif node.op != "output":
            yield getattr(node.target, "__name__", node.target), None


def _affine(name: str, step: Any) -> tuple[np.ndarray, np.ndarray]:
    def array(tensor: Any, default: float) -> Any:
        return default if tensor is None else tensor.detach().numpy()

    if name == "Linear":
        return array(step.weight, 0).T, np.zeros(step.out_features) + array(step.bias, 0)
    gain = array(step.weight, 1) / np.sqrt(array(step.running_var, 1) + step.eps)
    return np.diag(gain), array(step.bias, 0) - gain * array(step.running_mean, 0)


def convert(module: Any, features: Sequence[Feature]) -> Network:
    """One output is the log-odds, or the chance after a sigmoid. Of two outputs, the second class is "on"."""
    layers: list[list[Any]] = []
    operations = [(name, step) for name, step in _operations(module) if name.lower() not in _NO_EFFECT]
    for position, (name, step) in enumerate(operations, start=1):
        if name == "Linear" or (name == "BatchNorm1d" and step.track_running_stats):
            layers.append([*_affine(name, step), "identity"])
        elif (
            layers
            and position == len(operations)
            and (name.lower().replace("_", ""), len(layers[-1][1]))
            in (("sigmoid", 1), ("softmax", 2), ("logsoftmax", 2))
        ):
            continue
        elif layers and name.lower() in _ACTIVATIONS and layers[-1][2] == "identity":
            layers[-1][2] = _ACTIVATIONS[name.lower()]
        else:
            raise unsupported(f"the torch operation {name}")
    if not layers or len(layers[0][0]) != len(features) or len(layers[-1][1]) > 2:
        raise InputError(f"The network must take the {len(features)} named inputs, and give one output or two.")
    if len(layers[-1][1]) == 2:
        layers.append([np.array([[-1.0], [1.0]]), np.zeros(1), "identity"])
    return Network(
        features=features, layers=[Layer(weights=w.tolist(), biases=b.tolist(), activation=a) for w, b, a in layers]
    )
