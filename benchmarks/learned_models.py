"""Learned controllers and the SVM search beside their peers. Run: python benchmarks/learned_models.py [FILE]

The controllers are fitted to synthetic data, and both ways evaluate one model in each step of a year.
The search runs on a synthetic table and, with FILE (db_measurements_v2.1.0.csv.gz), on ASHRAE Database II.
"""

import sys
import time

import idfkit
import numpy as np
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import occusim
from occusim.learn.methods import METHODS
from occusim.learn.tuning import Problem, search

ROWS, FEATURES = 3821, 37
SENSORS = {
    "temp_air": ("Zone Mean Air Temperature", "House"),
    "temp_outdoor": ("Site Outdoor Air Drybulb Temperature", "Environment"),
    "humidity": ("Zone Air Relative Humidity", "House"),
}
ESTIMATORS = {
    "logistic regression": LogisticRegression,
    "(50, 50) MLP": lambda: MLPClassifier((50, 50), random_state=0),
    "(50, 50) MLP with a scaler": lambda: make_pipeline(StandardScaler(), MLPClassifier((50, 50), random_state=0)),
    "100-tree XGBoost": lambda: XGBClassifier(n_estimators=100, n_jobs=1),
}


def fitted_pair(estimator):
    """Models of switching on, and of switching off, within ten minutes."""
    random = np.random.default_rng(0)
    x = random.uniform((8, -20, 10), (30, 35, 90), (ROWS, 3))
    cold = 0.4 * (19 - x[:, 0]) - 0.05 * x[:, 1]
    return [estimator().fit(x, random.random(ROWS) < expit(sign * cold - 2)) for sign in (1, -1)]


def python_heater(models):
    random, state = np.random.default_rng(0), {"on": 0}

    def step(_time, sensors):
        if random.random() < models[state["on"]].predict_proba(np.array([[sensors[name] for name in SENSORS]]))[0, 1]:
            state["on"] = 1 - state["on"]
        return {"setpoint": 20.0 if state["on"] else 7.0}

    setpoint = ("Zone Temperature Control", "Heating Setpoint", "House")
    return occusim.Controller(step, sensors=SENSORS, actuators={"setpoint": setpoint})


def year(heater=False, controllers=()):
    house = idfkit.load_idf(str(occusim.template_path("korean-house")))
    house["People"].first().number_of_people_schedule_name, house["People"].first().number_of_people = "Always", 1
    room = occusim.Office(
        zones=["House"], presence="as-modelled", heater=heater, windows=False, blinds=False, lights=False
    )
    scenario = occusim.Scenario(offices=[room])
    return occusim.run(house, occusim.bundled_weather(), scenario=scenario, controllers=controllers).occupants


def controllers():
    print("| A year with | Kernel, s | Python callback, s | Ratio | Heating each way, kWh |\n" + "|---" * 5 + "|")
    for name, estimator in ESTIMATORS.items():
        models = fitted_pair(estimator)
        model = occusim.import_model(*models, device="heater", inputs=list(SENSORS), step_min=10, check_direction=False)
        ours, theirs = year(model), year(controllers=[python_heater(models)])
        times = f"{ours.simulation_s:.2f} | {theirs.simulation_s:.1f} | {theirs.simulation_s / ours.simulation_s:.1f}"
        print(f"| {name} | {times} | {ours.heating_kwh:,.0f}, {theirs.heating_kwh:,.0f} |", flush=True)


def tables():
    yield "synthetic", *make_classification(ROWS, FEATURES, n_informative=8, flip_y=0.1, random_state=0)
    for path in sys.argv[1:]:
        votes = occusim.read_table(path).select_dtypes("number").dropna(subset="heater").sample(ROWS, random_state=0)
        varied = votes.loc[:, votes.std() > 0].drop(columns="heater").filter(regex="^(?!.*(_id|index)$)")
        x = varied[varied.count().nlargest(FEATURES).index]
        yield f"ASHRAE II, {x.shape[1]} columns", x.fillna(x.median()).to_numpy(), votes["heater"].to_numpy() > 0


def searches():
    print("| Table | Our search, s | `GridSearchCV`, s | Ratio | Accuracy of each choice |\n" + "|---" * 5 + "|")
    svm, folds = METHODS["svm"], np.random.default_rng(0).permutation(ROWS) % 3
    for name, x, y in tables():
        x, started = scale(x), time.perf_counter()
        found = search(Problem(x, y, np.zeros(x.shape[1]), folds), svm, svm.grid)
        ours_s, started = time.perf_counter() - started, time.perf_counter()
        peer = GridSearchCV(SVC(), dict(svm.grid), cv=PredefinedSplit(folds), refit=False).fit(x, y)
        peer_s = time.perf_counter() - started
        # Our choice is judged by the peer's own score of it.
        ours = peer.cv_results_["mean_test_score"][peer.cv_results_["params"].index(found.settings)]
        print(
            f"| {name} | {ours_s:.1f} | {peer_s:.1f} | {peer_s / ours_s:.1f} | {ours:.4f}, {peer.best_score_:.4f} |",
            flush=True,
        )


if __name__ == "__main__":
    controllers()
    with threadpool_limits(1):
        searches()
