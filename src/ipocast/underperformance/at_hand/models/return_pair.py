"""A small forest and kernel regression on the return, averaged, for each case."""

from pydantic import PositiveInt

from ipocast.core.model import Array, Model, State
from ipocast.underperformance.at_hand.by_case import ByCase
from ipocast.underperformance.models.return_forest import ReturnForest
from ipocast.underperformance.models.return_kernel import ReturnKernel
from ipocast.underperformance.models.return_pair import ReturnPair


class SizedPair(ReturnPair):
    forest: ReturnForest
    kernel: ReturnKernel

    def learn(self, inputs: Array, weakness: Array, weights: Array, seed: int) -> State:
        lesson = inputs, weakness, weights, seed
        return self.forest.learn(*lesson) | self.kernel.learn(*lesson)


class PairByCase(ByCase):
    n_estimators: PositiveInt = 40
    min_samples_leaf: PositiveInt = 8
    landmarks: PositiveInt = 150

    def member(self) -> Model:
        trees = self.model_dump(include={"n_estimators", "min_samples_leaf"})
        return SizedPair(
            forest=ReturnForest(**trees), kernel=ReturnKernel(landmarks=self.landmarks)
        )


MODEL = PairByCase
