"""Pack a plan into an FMU's files."""

import hashlib
import io
import re
import uuid
import zipfile
from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment

from occusim.files import shipped_folder
from occusim.fmi import linking
from occusim.fmi.variables import FIRST_INPUT, UNITS, Variable, first_output, identifier
from occusim.kernel.jit import DIGEST
from occusim.kernel.layout import header_of
from occusim.occupants.plan import Plan

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DAY_S = 86_400


def _header(plan: Plan, variables: Sequence[Variable], model_identifier: str, guid: str, attached: bool) -> str:
    """Numbers and the identifier only: none of the user's text reaches C."""
    starts = {variable.reference: variable.start for variable in variables}
    first_number = int(header_of(plan.block)["number_offset"][0]) // 8
    highest = [variable.highest for variable in variables if variable.causality == "parameter"]
    constants = {
        "FMI(name)": f"{model_identifier}_fmi##name",
        "GUID": f'"{guid}"',
        "ATTACHED": int(attached),
        "END_S": float(len(plan.calendar.dates) * _DAY_S),
        "PARAMETERS": len(highest),
        "FIRST_INPUT": FIRST_INPUT,
        "FIRST_OUTPUT": first_output(plan),
        "VALUES": first_output(plan) + len(plan.outputs),
    }
    arrays: dict[str, Sequence[float | None]] = {
        # A parameter that the FMU lacks is -1, which tells the kernel to keep the plan's calendar.
        "double STARTS": [0, *(starts.get(reference, -1) for reference in range(1, first_output(plan)))],
        "double HIGHEST": highest,
        "size_t SLOTS": [first_number + reading.slot for reading in plan.readings],
    }
    lines = [f"#define {name} {value}" for name, value in constants.items()]
    lines += [f"static const {name}[] = {{{', '.join(map(str, values))}}};" for name, values in arrays.items()]
    return "\n".join(lines) + "\n"


def pack(
    name: str,
    plan: Plan,
    variables: Sequence[Variable],
    fmi: int,
    platforms: Sequence[linking.Platform],
    page: str,
    *,
    attached: bool = False,
) -> bytes:
    """The FMU. One that is `attached` keeps EnergyPlus's timing: it starts at any time, and runs a step ahead."""
    block, model_identifier = plan.block.tobytes(), identifier(name, "occupants")
    digest = hashlib.sha256(block + repr((DIGEST, variables, attached)).encode()).digest()
    guid = f"{{{uuid.UUID(bytes=digest[:16])}}}"
    source = (shipped_folder("fmus") / "modelDescription.xml").read_text(encoding="utf-8")
    description = (
        Environment(autoescape=True, trim_blocks=True)
        .from_string(source)
        .render(
            fmi=fmi,
            name=name,
            description="Stochastic occupants. Each output is the mean over the last step.",
            tool=f"occusim {version('occusim')}",
            identifier=model_identifier,
            guid=guid,
            units=UNITS,
            variables=variables,
            stop_s=min(len(plan.calendar.dates), 365) * _DAY_S,
        )
    )
    files = {
        "modelDescription.xml": _NOT_XML.sub("", description).encode(),
        f"documentation/{'_main' if fmi == 1 else 'index'}.html": page.encode(),
    }
    header = _header(plan, variables, model_identifier, guid, attached)
    for platform in platforms:
        library = f"binaries/{platform.folders[fmi == 3]}/{model_identifier}{platform.suffix}"
        files[library] = linking.link(platform, fmi, header, block)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, contents in files.items():
            archive.writestr(zipfile.ZipInfo(path), contents, zipfile.ZIP_DEFLATED)  # Undated, so exports repeat.
    return buffer.getvalue()
