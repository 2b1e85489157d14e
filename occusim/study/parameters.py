"""Set named fields of a model."""

import re
from collections.abc import Mapping
from typing import Any

from idfkit import IDFObject

from occusim.energyplus.document import Document, ModelFile, key, objects
from occusim.energyplus.templates import KoreanHouse
from occusim.errors import InputError, suggestion
from occusim.study.design import Value

# By how far its field lies after the calculation method's.
_METHODS = {
    0: "Flow/Zone People LightingLevel EquipmentLevel",
    1: "Flow/Area People/Area Watts/Area Power/Area",
    2: "Flow/ExteriorArea Flow/ExteriorWallArea Flow/Person Area/Person Watts/Person Power/Person",
    3: "AirChanges/Hour",
}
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


def _located(document: Document, parameter: str) -> tuple[list[IDFObject], str]:
    """The objects that a parameter names, and its field."""
    kind, _, rest = parameter.partition("/")
    name, _, field = rest.rpartition("/")
    kind = _choose(kind, [kind for kind, items in document.collections.items() if len(items)], parameter, "type")
    items = objects(document, kind)
    if name.strip() not in ("", "*"):
        name = _choose(name, [str(item.name) for item in items], parameter, kind)
        items = [item for item in items if str(item.name) == name]
    return items, _choose(field, list(document.schema.get_inner_schema(kind)["properties"]), parameter, "field")


def _put_into_effect(item: IDFObject, field: str, fields: Mapping[str, Any], order: list[str]) -> None:
    """Of the ways to give a rate, EnergyPlus reads only the one that the object's calculation method names."""
    for method in (name for name in order if name.endswith("_calculation_method") and field in order):
        place = order.index(field) - order.index(method) - 1
        reading = [word for word in _METHODS.get(place, "").split() if word in fields[method].get("enum", ())]
        if reading and key(item, method) not in map(str.upper, reading):
            setattr(item, method, reading[0])


def _set_field(document: Document, parameter: str, value: Value) -> None:
    items, field = _located(document, parameter)
    fields = document.schema.get_inner_schema(items[0].obj_type)["properties"]
    _check(parameter, value, fields[field])
    whole = not isinstance(value, str) and fields[field].get("type") == "integer"
    for item in items:
        setattr(item, field, round(float(value)) if whole else value)
        _put_into_effect(item, field, fields, list(document.schema.get_field_names(item.obj_type)))


def values_in(model: ModelFile, template: KoreanHouse | None, parameters: list[str]) -> dict[tuple[str, str], str]:
    """What these parameters are in the model, by parameter and object."""
    document = model.parse()
    found = {(name, name): str(getattr(template, name, "")) for name in parameters if template and "/" not in name}
    for name in (name for name in parameters if "/" in name):
        items, field = _located(document, name)
        found |= {(name, f"{item.obj_type} {str(item.name).upper()!r}"): key(item, field) for item in items}
    return found


def with_parameters(model: ModelFile, template: KoreanHouse | None, values: Mapping[str, Value]) -> ModelFile:
    """The model, which was made from `template` if there is one, with these values."""
    own = {name: value for name, value in values.items() if "/" not in name}
    for name in own:
        if template is None or name not in KoreanHouse.model_fields:
            hint = suggestion(name, KoreanHouse.model_fields) if template else f"Write {_FORM}."
            raise InputError(f"{model.path.name} has no parameter {name!r}. {hint}")
    if template and own:
        model = model.with_text(template.changed(own).text())
    if len(own) == len(values):
        return model
    document = model.parse()
    for name in values:
        if name not in own:
            _set_field(document, name, values[name])
    return model.with_document(document)
