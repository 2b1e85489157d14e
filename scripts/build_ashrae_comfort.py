"""Rebuild the shipped comfort model. Run: python scripts/build_ashrae_comfort.py FOLDER

FOLDER holds db_measurements_v2.1.0.csv.gz and db_metadata.csv of the ASHRAE Global Thermal Comfort
Database II (doi:10.6078/D1F671).
"""

import sys
from pathlib import Path

import pandas as pd

import occusim
from occusim.models.comfort_model import SHIPPED
from occusim.models.schema import Provenance

TARGET = Path(__file__).parents[1] / "occusim" / "models" / f"{SHIPPED}.json"
LEAST_VOTES = 5
FEATURES = ["temp_operative", "humidity", "temp_daily_mean"]


def repeated_votes(folder):
    """Votes of people who voted several times, since only those show how one person differs from another."""
    rows = pd.read_csv(folder / "db_measurements_v2.1.0.csv.gz", dtype={"subject_id": str}, low_memory=False)
    rows = rows.merge(pd.read_csv(folder / "db_metadata.csv")[["building_id", "contributor"]])
    votes = pd.DataFrame(
        {
            "person": rows["building_id"].astype(str) + "/" + rows["subject_id"],
            "vote": rows["thermal_preference"],
            "temp_operative": rows["top"].fillna(rows["ta"]),
            "humidity": rows["rh"],
            "temp_daily_mean": rows["t_out_isd"].fillna(rows["t_out"]),
            "contributor": rows["contributor"],
        }
    )
    votes = votes.loc[rows["timestamp"].sort_values(kind="stable").index].dropna()
    return votes[votes.groupby("person")["vote"].transform("size") >= LEAST_VOTES].reset_index(drop=True)


def build(folder):
    votes = repeated_votes(folder)
    fit = occusim.train_comfort(votes, vote="vote", person="person", features=FEATURES, methods=["pooled"])
    print(fit.scores.round(3), fit.curves.pivot_table("log_loss", "votes", "method").round(3), fit.settings, sep="\n")
    ours, shares = fit.scores.loc["pooled"], fit.scores.loc["vote shares"]
    source = Provenance(
        citation="Trained by occusim on the ASHRAE Global Thermal Comfort Database II (Földváry Ličina et al. 2018; "
        f"Parkinson et al. 2022), from the field studies of {', '.join(sorted(votes['contributor'].unique()))}",
        population=(
            f"{len(votes):,} votes of {votes['person'].nunique()} people who each voted {LEAST_VOTES} times or more"
        ),
        verification=f"On each person's later votes: AUC {ours['auc']:.2f}, log loss {ours['log_loss']:.3f} against "
        f"{shares['log_loss']:.3f} for their vote shares.",
        assumptions=(
            "Air temperature stands in where the operative one is missing.",
            "Simulated people are synthetic draws.",
        ),
    )
    return fit.model.model_copy(update={"name": SHIPPED, "provenance": source, "people": {}})


if __name__ == "__main__":
    build(Path(sys.argv[1])).save(TARGET)
