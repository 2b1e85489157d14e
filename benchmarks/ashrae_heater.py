"""Heater state in ASHRAE Database II, under each protocol. Run: python benchmarks/ashrae_heater.py FILE

FILE is db_measurements_v2.1.0.csv.gz. All 10,618 votes with a heater's state are used.
"""

import sys
import time

import occusim

EVERYTHING = {"features": ["all"], "constrain": False, "methods": ["logistic", "forest", "xgboost"]}
PROTOCOLS = {
    "Random folds, tuned on them (`--paper`)": {
        "paper": True,
        "methods": ["logistic", "svm", "dnn", "forest", "xgboost"],
    },
    "Random folds, tuned inside them; all columns": {"split": "random", **EVERYTHING},
    "Unseen buildings; all columns": EVERYTHING,
    "Unseen buildings; the defaults": {},
}

if __name__ == "__main__":
    print(
        "| Protocol | Best method | Accuracy | AUC | Log loss | Baseline accuracy, log loss | Seconds |\n"
        + "|---" * 7
        + "|"
    )
    for label, options in PROTOCOLS.items():
        if label.startswith(tuple(sys.argv[2:]) or ""):
            started = time.perf_counter()
            fit = occusim.train_behaviour(sys.argv[1], "heater", group="building_id", **options)
            best, baseline = fit.scores.loc["best"], fit.scores.loc["baseline"]
            figures = (
                f"{best.accuracy:.3f} | {best.auc:.3f} | {best.log_loss:.3f} | {baseline.accuracy:.3f}, "
                f"{baseline.log_loss:.3f}"
            )
            print(f"| {label} | {fit.chosen['on']} | {figures} | {time.perf_counter() - started:.0f} |", flush=True)
            print(fit.scores.round(3), file=sys.stderr)
