"""Models held by eppy or idfkit: they come in as text, and go back in the type that they came in."""

import io
import os
from pathlib import Path
from typing import Any

import idfkit

from occusim.energyplus.bundled import TEMPLATES, template_path
from occusim.energyplus.document import ModelFile
from occusim.errors import InputError

ModelSource = Any  # A path, a template's name, an eppy IDF or an idfkit document.
_IDFKIT_DOCUMENT: Any = idfkit.IDFDocument


def _is_eppy(source: ModelSource) -> bool:
    return hasattr(source, "idfstr") and not isinstance(source, _IDFKIT_DOCUMENT)


def model_file(source: ModelSource) -> ModelFile:
    if isinstance(source, str | os.PathLike):
        return ModelFile.read(template_path(str(source)) if str(source) in TEMPLATES else Path(source))
    if isinstance(source, _IDFKIT_DOCUMENT):
        text, origin = idfkit.write_idf(source), getattr(source, "filepath", None)
    elif _is_eppy(source):
        style, source.outputtype = source.outputtype, "nocomment"  # Comments make eppy a thousand times slower.
        try:
            text, origin = source.idfstr(), getattr(source, "idfabsname", None)
        finally:
            source.outputtype = style
    else:
        raise InputError(f"A model is a path, an eppy IDF or an idfkit document, not a {type(source).__name__}.")
    return ModelFile.of(text.encode(), Path(origin).with_suffix(".idf") if origin else Path("model.idf"))


def like_source(source: ModelSource, model: ModelFile, path: Path | None) -> Any:
    """`model`, which may be saved at `path`, in the type of `source`. For a path, that is a path."""
    if _is_eppy(source):
        result = type(source)(io.StringIO(model.text), source.epw if hasattr(source, "epw") else None)
        if path:
            result.idfname = result.idfabsname = str(path)
        return result
    if isinstance(source, _IDFKIT_DOCUMENT):
        document = model.parse()
        document.filepath = path
        return document
    return path
