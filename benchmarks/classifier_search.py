"""The classifier search on `korea`, beside `RandomizedSearchCV` over an imbalanced-learn pipeline.

Both sides search the paper's seven tunable tree classifiers, over the same settings, features and
folds, on one thread, for the least uncalibrated log loss. The rival makes `RIVAL_TRIALS` trials of
each. Ours is timed until the mean of its seven best scores is as good as the rival's.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from optuna.distributions import CategoricalDistribution, IntDistribution
from scipy import stats
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin, f_classif
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from benchmarks.common import development_rows
from ipocast.core.catalog import load_task
from ipocast.core.model import features
from ipocast.evaluation.calibration import EDGE
from ipocast.evaluation.splits import cross_validation
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.pool import settle
from ipocast.training.search import search, space
from ipocast.underperformance.labels import BELOW
from ipocast.underperformance.models.xgboost import BINS

MUST = 3.0
RIVAL_TRIALS, MOST_TRIALS, BATCH = 15, 24, 3
RIVALS = {
    "decision_tree": DecisionTreeClassifier(random_state=0),
    "random_forest": ensemble.RandomForestClassifier(random_state=0),
    "bagging": ensemble.BaggingClassifier(DecisionTreeClassifier(), random_state=0),
    "adaboost": ensemble.AdaBoostClassifier(random_state=0),
    "gradient_boosting": ensemble.GradientBoostingClassifier(random_state=0),
    "xgboost": XGBClassifier(n_jobs=1, max_bin=BINS),
    "extra_trees": ensemble.ExtraTreesClassifier(random_state=0),
}


class Anova(SelectorMixin, BaseEstimator):
    def __init__(self, least_f=0.2):
        self.least_f = least_f

    def fit(self, inputs, labels):
        self.scores_ = np.nan_to_num(f_classif(inputs, labels)[0])
        return self

    def _get_support_mask(self):
        return self.scores_ >= min(self.least_f, self.scores_.max())


def korea() -> Judge:
    models = {name: {} for name in ("base_rate", *RIVALS)}
    task = load_task("underperformance", {"search": {"batch": BATCH}, "models": models})
    examples = development_rows(task, "korea")
    return Judge(task, examples, cross_validation(examples, task.params.folds))


def rival_space(judge: Judge, name: str) -> dict:
    def draws(found):
        if isinstance(found, CategoricalDistribution):
            return list(found.choices)
        if not isinstance(found, IntDistribution):
            low, high = found.low, found.high
            return stats.loguniform(low, high) if found.log else stats.uniform(low, high - low)
        if found.log:
            return np.geomspace(found.low, found.high, 200).round().astype(int).tolist()
        return stats.randint(found.low, found.high + 1)

    own = {f"model__{k}": draws(v) for k, v in space(judge.task.model(name, {})).items()}
    if name == "bagging":
        own["model__estimator__min_samples_leaf"] = own.pop("model__min_samples_leaf")
    del own["model__smote"], own["model__pca"]
    own["anova__least_f"] = own.pop("model__least_f")
    return own | {"smote": [SMOTE(random_state=0), None], "pca": [None, PCA(0.95)]}


def rival(judge: Judge, name: str) -> tuple[float, float]:
    """The seconds that the search took, and its best score."""

    def score(pipeline, inputs, labels):
        chances = pipeline.predict_proba(inputs)[np.arange(len(labels)), labels]
        return np.log(chances.clip(EDGE)).mean()

    numbers = make_pipeline(
        SimpleImputer(strategy="median"),
        QuantileTransformer(n_quantiles=65, output_distribution="normal"),
    )
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(min_frequency=5, handle_unknown="ignore", sparse_output=False),
    )
    steps = {"encode": encode, "smote": None, "anova": Anova(), "pca": None, "model": RIVALS[name]}
    inputs = judge.examples[features(judge.examples)].dropna(axis=1, how="all")
    started = time.process_time()
    found = RandomizedSearchCV(
        Pipeline(list(steps.items())),
        rival_space(judge, name),
        n_iter=RIVAL_TRIALS,
        scoring=score,
        cv=[(fold.train, fold.valid) for fold in judge.folds],
        refit=False,
        random_state=0,
        error_score="raise",
    ).fit(inputs, judge.examples[BELOW].to_numpy(int))
    return time.process_time() - started, -found.best_score_


def ours(judge: Judge, name: str) -> np.ndarray:
    """The seconds spent and the best score so far, after each batch of trials."""

    class Uncalibrated(type(judge.task.model(name, {}))):
        calibrated = False

    times, losses, started = [], [], time.process_time()

    def note(trial):
        times.append(time.process_time() - started)
        folds = [fold["log_loss"] for fold in trial.fold_scores]
        losses.append(np.inf if trial.pruned else np.mean(folds))

    with TemporaryDirectory() as journal, ThreadPoolExecutor(1) as pool:
        search(Uncalibrated(), MOST_TRIALS, Lab(judge.examples, pool, Path(journal)), judge, note)
    return np.column_stack([times, np.minimum.accumulate(losses)])[BATCH - 1 :: BATCH]


def measure() -> list[dict]:
    settle()
    judge = korea()
    their_times, their_losses = np.transpose([rival(judge, name) for name in RIVALS])
    curves = np.array([ours(judge, name) for name in RIVALS])
    times, losses = curves[..., 0].sum(axis=0), curves[..., 1].mean(axis=0)
    matched = np.flatnonzero(losses <= their_losses.mean())
    at = matched[0] if len(matched) else len(times) - 1
    found = {
        "work": "Classifier search on korea, to the same cross-validated score",
        # A search that never gets there has no speed-up.
        "ratio": float(their_times.sum() / times[at]) if len(matched) else 0.0,
        "must": MUST,
        "ours": float(times[at]),
        "rival": float(their_times.sum()),
        "our trials of each": int(BATCH * (at + 1)),
        "our log loss": float(losses[at]),
        "rival's log loss": float(their_losses.mean()),
        "ratio at equal trials": float(their_times.sum() / times[RIVAL_TRIALS // BATCH - 1]),
    }
    return [found]
