"""Set named fields of a model."""

import re
from collections.abc import Mapping
from typing import Any

from occusim.energyplus.document import Document, ModelFile, objects
from occusim.energyplus.templates import KoreanHouse
from occusim.errors import InputError, suggestion
from occusim.study.design import Value

_FORM = '"Type/Name/Field", such as "Material/Wall Insulation/Thickness" (the name * means all)'


def _choose(wanted: str, choices: list[str], parameter: str, what: str) -> str:
    def folded(name: str) -> str:
        return re.sub(r"[\W_]+", "", name).casefold()

    exact = [choice for choice in choices if choice.casefold() == wanted.strip().casefold()]
    for choice in exact or (choice for choice in choices if folded(choice) == folded(wanted)):
        return choice
    raise InputError(f"The parameter {parameter!r}: the model has no {what} {wanted!r}. {suggestion(wanted, choices)}")


def _check(parameter: str, value: Value, rules: Mapping[str, Any]) -> None:
    """EnergyPlus would refuse these too, but only once the run has started."""
    if isinstance(value, str):
        if rules.get("type") in ("number", "integer"):
            raise InputError(f"The parameter {parameter!r} takes a number, with a decimal point; got {value!r}.")
        if re.search(r"[,;!\r\n]", value):
            raise InputError(f"The parameter {parameter!r}: an IDF cannot hold the punctuation in {value!r}.")
        return
    limits = {
        "minimum": ("at least", float.__ge__),
        "maximum": ("at most", float.__le__),
        "exclusiveMinimum": ("above", float.__gt__),
        "exclusiveMaximum": ("under", float.__lt__),
    }
    for rule, (words, holds) in limits.items():
        if rule in rules and not holds(float(value), float(rules[rule])):
            raise InputError(f"The parameter {parameter!r} must be {words} {rules[rule]:g}, got {value:g}.")


def _set_field(document: Document, parameter: str, value: Value) -> None:
    kind, _, rest = parameter.partition("/")
    name, _, field = rest.rpartition("/")
    kind = _choose(kind, [kind for kind, items in document.collections.items() if len(items)], parameter, "type")
    items = objects(document, kind)
    if name.strip() not in ("", "*"):
        name = _choose(name, [str(item.name) for item in items], parameter, kind)
        items = [item for item in items if str(item.name) == name]
    fields = document.schema.get_inner_schema(kind)["properties"]
    field = _choose(field, list(fields), parameter, "field")
    _check(parameter, value, fields[field])
    whole = not isinstance(value, str) and fields[field].get("type") == "integer"
    for item in items:
        setattr(item, field, round(float(value)) if whole else value)


def with_parameters(model: ModelFile, template: KoreanHouse | None, values: Mapping[str, Value]) -> ModelFile:
    """The model, which was made from `template` if there is one, with these values."""
    own = {name: value for name, value in values.items() if "/" not in name}
    for name in own:
        if template is None or name not in KoreanHouse.model_fields:
            hint = suggestion(name, KoreanHouse.model_fields) if template else f"Write {_FORM}."
            raise InputError(f"{model.path.name} has no parameter {name!r}. {hint}")
    if template and own:
        model = model.with_text(KoreanHouse(**(dict(template) | own)).text())
    if len(own) == len(values):
        return model
    document = model.parse()
    for name in values:
        if name not in own:
            _set_field(document, name, values[name])
    return model.with_document(document)
