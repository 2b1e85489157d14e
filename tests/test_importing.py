"""Users' own classifiers give the same chances in the kernel as in their library."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from support import CHICAGO, KOREAN, bare_zone, home, load, save

from occusim import Home, InputError, Model, import_model
from occusim.occupants.binding import build_plan

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::sklearn.exceptions.ConvergenceWarning")
RANDOM = np.random.default_rng(0)
NAMES = ["temp_air", "temp_outdoor", "humidity"]
X = pd.DataFrame(RANDOM.normal((21, 8, 45), (3, 7, 10), (1200, 3)).round(1), columns=NAMES)
Y = RANDOM.random(1200) < 1 / (1 + np.exp(0.6 * (X["temp_air"] - 20) + 0.1 * X["temp_outdoor"] - 1))
GAPS = X.mask(RANDOM.random(X.shape) < 0.1)


def scaled(estimator):
    return make_pipeline(preprocessing.StandardScaler(), estimator)


def calibrated(estimator):
    return CalibratedClassifierCV(estimator, ensemble=False)


COMPLETE = {
    "logistic": LogisticRegression(),
    "two scalers": make_pipeline(
        preprocessing.RobustScaler(),
        preprocessing.MinMaxScaler((-1, 2)),
        preprocessing.MaxAbsScaler(),
        LogisticRegression(),
    ),
    **{
        f"SVC {kernel}": scaled(SVC(kernel=kernel, coef0=0.3, probability=True))
        for kernel in ("rbf", "linear", "poly", "sigmoid")
    },
    "calibrated SVC": calibrated(scaled(SVC())),
    "calibrated linear SVC": scaled(calibrated(LinearSVC())),
    "calibrated forest": calibrated(ensemble.RandomForestClassifier(10)),
    **{f"MLP {kind}": scaled(MLPClassifier((50, 50), kind, max_iter=30)) for kind in ("relu", "tanh", "logistic")},
    "boosting": ensemble.GradientBoostingClassifier(),
    "naive Bayes": GaussianNB(),
    "grid search": GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2, 4]}),
}
WITH_GAPS = {
    "forest": ensemble.RandomForestClassifier(30),
    "scaled extra trees": scaled(ensemble.ExtraTreesClassifier(10)),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(),
    "imputer": make_pipeline(preprocessing.StandardScaler(), SimpleImputer(strategy="median"), LogisticRegression()),
    "XGBoost": xgboost.XGBClassifier(max_depth=4),
    "XGBoost forest": xgboost.XGBRFClassifier(n_estimators=20),
}


def chances(estimator, table, folder):
    import_model(estimator, device="heater", inputs=NAMES).save(folder / "m.json")
    return Model.load(folder / "m.json").rules[0].predictor.predict(table)


@pytest.mark.parametrize("name", COMPLETE | WITH_GAPS)
def test_chances_equal_the_librarys(name, tmp_path):
    table = GAPS if name in WITH_GAPS else X
    estimator = (COMPLETE | WITH_GAPS)[name].fit(table[:600], Y[:600])
    error = np.abs(chances(estimator, table, tmp_path) - estimator.predict_proba(table)[:, 1]).max()
    assert error < (1e-5 if "XGBoost" in name else 1e-6)


def test_xgboost_with_early_stopping_and_as_a_booster(tmp_path):
    model = xgboost.XGBClassifier(early_stopping_rounds=5).fit(
        GAPS[:600], Y[:600], eval_set=[(GAPS[600:], Y[600:])], verbose=False
    )
    assert chances(model, GAPS, tmp_path) == pytest.approx(model.predict_proba(GAPS)[:, 1], abs=1e-5)
    booster = model.get_booster()
    assert chances(booster, GAPS, tmp_path) == pytest.approx(booster.predict(xgboost.DMatrix(GAPS)), abs=1e-5)


class Functional(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.last, self.first = torch.nn.Linear(9, 2), torch.nn.Linear(3, 9)

    def forward(self, x):
        return torch.softmax(self.last(torch.nn.functional.relu(self.first(x))), 1)


def test_torch(tmp_path):
    nn, inputs = torch.nn, torch.tensor(X.to_numpy(), dtype=torch.float32)
    torch.manual_seed(0)
    plain = nn.Sequential(nn.BatchNorm1d(3, momentum=1), nn.Linear(3, 20), nn.Tanh(), nn.Dropout(), nn.Linear(20, 1))
    plain(inputs)
    squashed = nn.Sequential(nn.Linear(3, 5, bias=False), nn.Sigmoid(), nn.Linear(5, 1), nn.Sigmoid())
    for network, link in ((plain, torch.sigmoid), (squashed, torch.clone), (Functional(), torch.clone)):
        ours = chances(network, X, tmp_path)
        assert ours == pytest.approx(link(network.eval()(inputs))[:, -1].detach().numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier.*Python controller"),
        (make_pipeline(PCA(), LogisticRegression()), "PCA.*Python controller"),
        (SVC(), "gives no probabilities"),
        (CalibratedClassifierCV(SVC()), "ensemble=False"),
    ],
)
def test_what_cannot_be_compiled_is_refused_by_name(estimator, message):
    with pytest.raises(InputError, match=message):
        import_model(estimator.fit(X, Y), device="heater")


def test_other_slips():
    fitted = LogisticRegression().fit(X, Y)
    for options, message in (
        ({"inputs": NAMES[:2]}, "takes 3 inputs"),
        ({"inputs": ["Ta", "To", "RH"]}, "No simulation supplies"),
        ({"off": fitted}, "step_min"),
    ):
        with pytest.raises(InputError, match=message):
            import_model(fitted, device="heater", **options)
    with pytest.raises(InputError, match="not fitted"):
        import_model(LogisticRegression(), device="heater", inputs=NAMES)
    with pytest.raises(InputError, match=r"GELU.*Python controller"):
        import_model(torch.nn.Sequential(torch.nn.Linear(3, 1), torch.nn.GELU()), device="heater", inputs=NAMES)
    with pytest.raises(InputError, match="likelier to be on or open the warmer"):
        Home(heater=import_model(LogisticRegression().fit(X, ~Y), device="heater"))


@pytest.mark.parametrize("name", ["MLP relu", "XGBoost", "SVC rbf", "naive Bayes"])
def test_an_occupant_follows_the_librarys_chance(name):
    estimator = (COMPLETE | WITH_GAPS)[name].fit(X, Y)
    model = import_model(
        estimator, device="heater", inputs=["temp_air", "temp_outdoor", "age"], constants={"age": 45}, step_min=2
    )
    zone, calendar = bare_zone(days=60)
    plan = build_plan(home(zones=["Room"], size=3, household="at-home", heater=model), [zone], calendar)
    values = plan.simulate(0, {"temp_air": 20, "temp_outdoor": 8})[0]
    on = values[values[:, plan.column("Room", "awake")] >= 1, plan.column("Room", "heater_on")]
    assert on.mean() == pytest.approx(
        estimator.predict_proba(pd.DataFrame([[20, 8, 45]], columns=NAMES))[0, 1], abs=0.02
    )


WITHOUT_LIBRARIES = """
import sys
sys.modules.update(torch=None, xgboost=None, sklearn=None)
import occusim
result = occusim.run(sys.argv[1], sys.argv[2], scenario=sys.argv[3])
print(result.occupants.zones["heater_on", "House"].mean(), result.occupants.zones["fan_on", "House"].mean())
"""


def test_saved_models_run_without_their_libraries(tmp_path):
    torch.manual_seed(0)
    import_model(xgboost.XGBClassifier(max_depth=2).fit(X, Y), device="heater").save(tmp_path / "heater.json")
    network = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
    import_model(network, device="fan", inputs=NAMES, check_direction=False).save(tmp_path / "fan.json")
    (tmp_path / "s.toml").write_text('[[homes]]\nheater = "heater.json"\nfan = "fan.json"')
    (tmp_path / "run.py").write_text(WITHOUT_LIBRARIES)
    for library in (
        "torch",
        "xgboost",
        "sklearn",
    ):  # The workers inherit this folder, and so cannot import them either.
        (tmp_path / f"{library}.py").write_text("raise ImportError")
    command = [sys.executable, tmp_path / "run.py", save(load(KOREAN), tmp_path), CHICAGO, tmp_path / "s.toml"]
    assert all(0.1 < float(share) < 0.9 for share in subprocess.check_output(command, text=True).split())


def numbers_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, child in children for found in numbers_in(child, (*path, key))] or [path]


SMALL = [DecisionTreeClassifier(max_depth=2), MLPClassifier((2,), max_iter=2), GaussianNB(), calibrated(SVC())]


@pytest.mark.parametrize("estimator", SMALL, ids=lambda estimator: type(estimator).__name__)
@given(data=st.data())
def test_a_damaged_model_is_refused_or_still_safe(estimator, data):
    stored = json.loads(import_model(estimator.fit(X[:30], Y[:30]), device="heater").model_dump_json())
    *parents, last = data.draw(st.sampled_from(numbers_in(stored["rules"][0]["predictor"])))
    holder = stored["rules"][0]["predictor"]
    for key in parents:
        holder = holder[key]
    if (value := data.draw(st.sampled_from([None, -7, 0, 3, 10**9, 10**30, 1e308]))) is None:
        del holder[last]
    else:
        holder[last] = value
    try:
        predicted = Model(**stored).rules[0].predictor.predict(X[:50])
    except InputError:
        return
    assert not ((predicted < 0) | (predicted > 1)).any()
