"""The fitted models. Each is linear in its columns, so a score splits into contributions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from patent_spark.patentability.grant_rates import GrantRate
from patent_spark.patentability.inputs import Identities, Input, Numbers, Pretrained, TfIdf, Topics
from patent_spark.patentability.sample import Sample

INPUTS = {
    kind.__name__: kind for kind in (Numbers, TfIdf, Topics, Pretrained, Identities, GrantRate)
}
UNUSED_WORDS = ("unused_words", "Common words that it does not use")
Contribution = tuple[int, str, str, float]  # the row, a feature's name and label, and log odds


@dataclass(frozen=True)
class Linear:
    """A logistic regression."""

    intercept: float
    inputs: Sequence[Input]
    weights: list[np.ndarray]

    def scores(self, sample: Sample) -> np.ndarray:
        """The probability of a grant."""
        pairs = zip(self.inputs, self.weights, strict=True)
        return expit(self.intercept + sum(own.columns(sample).times(w) for own, w in pairs))

    def contributions(self, sample: Sample) -> Iterator[Contribution]:
        """Against an average training row. Those of one row and name are to be summed."""
        for own, weights in zip(self.inputs, self.weights, strict=True):
            if not (features := own.features()):
                continue
            columns = own.columns(sample)
            if len(set(features)) == 1 and not isinstance(own, TfIdf):
                yield from _cells(columns.times(weights)[:, None], features)
                continue
            yield from _cells(columns.values * weights, features)
            if isinstance(own, TfIdf):
                yield from _cells(columns.offsets(weights)[:, None], [UNUSED_WORDS])


@dataclass(frozen=True)
class ByClass:
    """M05: the mean score of the models of a row's subclasses. One with no model uses `general`."""

    general: Linear  # with one input, which the others share
    subclasses: np.ndarray
    coefficients: np.ndarray  # (subclasses, 1 + columns), the intercept first

    def scores(self, sample: Sample) -> np.ndarray:
        """The probability of a grant."""
        shares, values, coefficients = self._parts(sample)
        rows, models = shares.coords
        margins = coefficients[models, 0] + (values[rows] * coefficients[models, 1:]).sum(axis=1)
        return np.bincount(rows, shares.data * expit(margins), len(sample))

    def contributions(self, sample: Sample) -> Iterator[Contribution]:
        """Averaged over the row's models."""
        shares, values, coefficients = self._parts(sample)
        return _cells(values * (shares @ coefficients[:, 1:]), self.general.inputs[0].features())

    def _parts(self, sample: Sample) -> tuple[sparse.coo_array, np.ndarray, np.ndarray]:
        """Each model's share in each row, the columns, and the coefficients; `general` is last."""
        own = sample.subclasses.columns(self.subclasses)
        count = np.maximum(sample.subclasses.counts.sum(axis=1), 1)[:, None]
        uses = sparse.hstack([own, sparse.coo_array(count - own.sum(axis=1)[:, None])], "coo")
        general = np.r_[self.general.intercept, self.general.weights[0]]
        values = self.general.inputs[0].columns(sample).values
        return (uses / count).tocoo(), values, np.vstack([self.coefficients, general])


Model = Linear | ByClass


def save_model(model: Model, path: Path) -> None:
    """As plain arrays: loading a model runs no code of its own."""
    linear = model.general if isinstance(model, ByClass) else model
    arrays: dict[str, Any] = {"intercept": linear.intercept}
    arrays["inputs"] = [type(own).__name__ for own in linear.inputs]
    for place, (own, weights) in enumerate(zip(linear.inputs, linear.weights, strict=True)):
        arrays |= {f"{place}.{name}": value for name, value in vars(own).items()}
        arrays[f"{place}.weights"] = weights
    if isinstance(model, ByClass):
        arrays |= {"subclasses": model.subclasses, "coefficients": model.coefficients}
    np.savez_compressed(path, **arrays)


def load_model(path: Path) -> Model:
    """What `save_model` wrote."""
    with np.load(path) as arrays:
        kinds = list(enumerate(INPUTS[name] for name in arrays["inputs"]))
        inputs = [
            kind(*(arrays[f"{n}.{field.name}"] for field in fields(kind))) for n, kind in kinds
        ]
        weights = [arrays[f"{n}.weights"] for n, _ in kinds]
        linear = Linear(float(arrays["intercept"]), inputs, weights)
        if "subclasses" in arrays:
            return ByClass(linear, arrays["subclasses"], arrays["coefficients"])
        return linear


def _cells(values: Any, features: list[tuple[str, str]]) -> Iterator[Contribution]:
    """Every cell of a dense array, and the filled ones of a sparse one."""
    if sparse.issparse(values):
        cells = zip(*values.tocoo().coords, values.tocoo().data, strict=True)
    else:
        cells = zip(*np.indices(values.shape).reshape(2, -1), values.ravel(), strict=True)
    for row, column, value in cells:
        name, label = features[column]
        yield int(row), name, label, float(value)
