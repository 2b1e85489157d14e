"""Rebuild the shipped heater model. Run: python scripts/build_ashrae_heater.py FOLDER

FOLDER holds db_measurements_v2.1.0.csv.gz and db_metadata.csv of the ASHRAE Global Thermal Comfort
Database II (doi:10.6078/D1F671).
"""

import sys
from pathlib import Path

import pandas as pd

import occusim
from occusim.models.schema import Provenance

NAME = "ashrae-db2-heater"
TARGET = Path(__file__).parents[1] / "occusim" / "models" / "published" / f"{NAME}.json"


def votes_with_heaters(folder):
    """Votes with a heater's state and both temperatures, from studies whose heater column is usable."""
    votes = occusim.read_table(
        folder / "db_measurements_v2.1.0.csv.gz", ["building_id", "heater", "ta", "t_out", "t_out_isd"]
    )
    buildings = occusim.read_table(folder / "db_metadata.csv")[["building_id", "contributor"]]
    votes = (
        votes.assign(t_out=votes["t_out"].fillna(votes["t_out_isd"]))
        .dropna(subset=["heater", "ta", "t_out"])
        .merge(buildings)
    )
    # A study in which no heater is ever on may have had none. One with most heaters on above 25 °C has another coding.
    ever_on = votes.groupby("contributor")["heater"].max() > 0
    on_in_heat = (
        votes[votes["t_out"] > 25].groupby("contributor")["heater"].mean().reindex(ever_on.index).fillna(0) > 0.5
    )
    print(pd.DataFrame({"votes": votes["contributor"].value_counts(), "ever_on": ever_on, "on_in_heat": on_in_heat}))
    return votes[votes["contributor"].map(ever_on & ~on_in_heat)].reset_index(drop=True)


def build(folder):
    votes = votes_with_heaters(folder)
    fit = occusim.train_behaviour(
        votes, "heater", group="building_id", features=["ta", "t_out"], methods=["logistic", "xgboost"]
    )
    print(fit.scores.round(3), fit.chosen, *fit.messages, sep="\n")
    collectors, scores = ", ".join(sorted(votes["contributor"].unique())), fit.model.scores
    source = Provenance(
        citation="Trained by occusim on the ASHRAE Global Thermal Comfort Database II (Földváry Ličina et al. 2018; "
        f"Parkinson et al. 2022), from the field studies of {collectors}",
        population=f"{len(votes):,} votes in {votes['building_id'].nunique()} homes and offices, "
        "mostly in warm climates",
        verification=f"On unseen buildings: AUC {scores['auc']:.2f}, log loss {scores['log_loss']:.3f} "
        f"against {scores['baseline_log_loss']:.3f} for a constant.",
        assumptions=(
            "Studies with no heater ever on, or with most on above 25 °C outdoors, are left out.",
            "These are snapshots, so people are taken to reconsider every 60 minutes on average.",
            "It says little about cold climates or central heating.",
        ),
    )
    return fit.model.model_copy(update={"name": NAME, "provenance": source})


if __name__ == "__main__":
    build(Path(sys.argv[1])).save(TARGET)
