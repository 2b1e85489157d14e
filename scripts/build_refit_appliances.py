"""Rebuild the shipped appliance model. Run: python scripts/build_refit_appliances.py REFIT_House20_1min.csv.gz

The file is house 20 of the REFIT data set (CC BY 4.0, doi:10.1038/sdata.2016.122), at one minute.
"""

import sys
from pathlib import Path

import occusim
from occusim.models.appliances import SHIPPED

if __name__ == "__main__":
    model = occusim.mine(sys.argv[1], "Time").model
    source = {
        "citation": "Trained by occusim on house 20 of REFIT (Murray, Stankovic and Stankovic 2017; CC BY 4.0), "
        "as resampled to one minute by the authors of DeviceScope",
        "population": model.provenance.population.replace("One household", "One UK household"),
        "assumptions": (
            "A cycle has six phases of even power.",
            "Simulated households differ in how often they start things.",
        ),
    }
    model = model.model_copy(update={"name": SHIPPED, "provenance": model.provenance.model_copy(update=source)})
    model.save(Path(__file__).parents[1] / "occusim" / "models" / f"{SHIPPED}.json")
