"""A baseline: logistic regression on the deal's own features."""

from typing import Annotated, ClassVar

from pydantic import NonNegativeFloat, PositiveFloat

from ipocast.core.model import Array, Span, State
from ipocast.evaluation.calibration import logistic
from ipocast.underperformance.classifier import Classifier


class Logistic(Classifier):
    baseline: ClassVar[bool] = True

    context: bool = False
    smote: bool = False
    least_f: NonNegativeFloat = 0
    pca: bool = False
    penalty: Annotated[PositiveFloat, Span(1, 300, log=True)] = 30

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.linear_model import LogisticRegression

        fit = LogisticRegression(C=1 / self.penalty, max_iter=1000).fit(inputs, labels)
        return {"slopes": fit.coef_[0], "intercept": float(fit.intercept_[0])}

    def chance(self, state: State, inputs: Array) -> Array:
        return logistic(inputs @ state["slopes"] + state["intercept"])


MODEL = Logistic
