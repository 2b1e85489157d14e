"""The commands about behaviour models."""

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson


def models(as_json: AsJson = False) -> None:
    """List the published behaviour models."""
    found = occusim.published_models().values()
    if as_json:
        entries = [{"name": m.name, "device": m.device, "inputs": m.input_names, **dict(m.provenance)} for m in found]
        return console.print_json({"models": entries})
    rows = [[model.name, model.device, model.provenance.citation, model.provenance.population] for model in found]
    console.print_table([["Name", "Device", "Source", "Observed"], *rows], text_columns=4)
