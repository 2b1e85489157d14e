"""Rebuild the shipped appliance model. Run: python scripts/build_refit_appliances.py REFIT_House20_1min.csv.gz

The file is house 20 of the REFIT data set (CC BY 4.0, doi:10.1038/sdata.2016.122), at one minute.
"""

import sys
from pathlib import Path

import occusim
from occusim.models.appliances import SHIPPED

if __name__ == "__main__":
    model = occusim.mine(sys.argv[1], "Time").model
    generated = occusim.generate_appliances(model, days=7000, step_min=60).mean()
    worst = max(abs(generated[name] / each.mean_w - 1) for name, each in model.appliances.items())
    source = {
        "citation": "Trained by occusim on house 20 of REFIT (Murray, Stankovic and Stankovic 2017; CC BY 4.0), "
        "as resampled to one minute by the authors of DeviceScope",
        "population": model.provenance.population.replace("One household", "One UK household"),
        "verification": f"Over 7,000 generated days, mean powers are within {100 * worst:.1f} % of those it "
        "was fitted to.",
        "assumptions": (
            "A cycle has six phases of even power.",
            "Simulated households differ in how often they start things.",
        ),
    }
    model = model.model_copy(update={"name": SHIPPED, "provenance": model.provenance.model_copy(update=source)})
    model.save(Path(__file__).parents[1] / "occusim" / "models" / f"{SHIPPED}.json")
