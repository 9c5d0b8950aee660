"""The paper's decision tree."""

from typing import Annotated, Literal

from pydantic import PositiveInt

from ipocast.core.model import Array, Choice, State
from ipocast.training.trees import Tree, flatten
from ipocast.underperformance.forests import Forest, LeafSize, SplitSize


class DecisionTree(Forest):
    criterion: Annotated[Literal["entropy", "gini"], Choice(("entropy", "gini"))] = "entropy"
    max_depth: Annotated[PositiveInt | None, Choice((None, 2, 3, 5))] = None
    min_samples_split: SplitSize = 3
    min_samples_leaf: LeafSize = 2

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(**self.own_settings(), random_state=seed)
        return flatten([Tree.of(tree.fit(inputs, labels))])


MODEL = DecisionTree
