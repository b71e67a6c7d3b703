"""Why a patent has its score: the model is asked again with one factor at a time made typical.

So a reason is faithful by construction. `times` is the patent's `p_3y` over what the same model
gives it with only that factor changed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from patent_spark.licensing.features.featuriser import OTHER_ASSIGNEE, Featuriser
from patent_spark.licensing.history.layout import DEALS, FEATURES
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.hazards import HistoryNetwork
from patent_spark.licensing.models.inputs import Bags, Inputs
from patent_spark.licensing.term import Window
from patent_spark.records.arrays import map_distinct

MOST_REASONS = 4
LEAST_EFFECT = np.log(1.05)
REASONS = "array<struct<factor:string,text:string,times:double>>"
WHOSE_RATE = {"owner": "Its owner's", "subclass": "Its subclass's", "cited": "The cited patents'"}
COUNT_WORDS = {"claims": "Claims: {}", "citations": "US patents that it cites: {}"}
HISTORY_WORDS = {
    "portfolio": "Patents that its owner holds: about {}",
    "own_licensing": "Its own recorded licences: {}",
    "own_selling": "Times that it has been sold: {}",
    "own_pledging": "Times that it has been pledged: {}",
    "forward_citations": "Later patents that cite it: {}",
    "inventors": "Inventors: {}",
    "independent_claims": "Independent claims: {}",
    "government_interest": "Government interest: {}",
    "pendency": "Years from filing to grant: {}",
    "age": "Its age in years: {}",
}


@dataclass(frozen=True)
class Factor:
    name: str
    typical: Callable[[], Inputs | None]  # the inputs with this factor made typical; None if it is
    words: Callable[[np.ndarray], pa.Array]  # its value in these rows


def reasons(
    model: FittedModel,
    featuriser: Featuriser,
    inputs: Inputs,
    window: Window | None,
    p_3y: np.ndarray,
    owners: pa.Array,
) -> pa.Array:
    """For each row, its strongest factors, the strongest first. `owners` are those at grant."""
    factors = list(_own_factors(featuriser, inputs, None if model.uses_history else owners))
    if isinstance(network := model.networks[0], HistoryNetwork):
        factors += _history_factors(network, inputs)
    effects = np.zeros((len(inputs), len(factors)))
    for column, factor in enumerate(factors):
        if (changed := factor.typical()) is not None:
            otherwise = model.predict(changed, window, ["3y"])["p_3y"]
            effects[:, column] = np.log(p_3y + 1e-300) - np.log(otherwise + 1e-300)

    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_REASONS]
    rows, places = np.nonzero(np.abs(np.take_along_axis(effects, strongest, 1)) >= LEAST_EFFECT)
    chosen = strongest[rows, places]
    texts = pa.concat_arrays([f.words(rows[chosen == c]) for c, f in enumerate(factors)])
    items = {
        "factor": pa.array([factor.name for factor in factors]).take(chosen),
        "text": texts.take(np.argsort(np.argsort(chosen, kind="stable"))),
        "times": pa.array(np.exp(effects[rows, chosen])),
    }
    offsets = np.searchsorted(rows, np.arange(len(inputs) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(items.values(), items))


def _own_factors(
    featuriser: Featuriser, inputs: Inputs, owners: pa.Array | None
) -> Iterator[Factor]:
    """A typical patent has the mean counts and text, no class, and an owner that is not known."""
    scaler, count = featuriser.counts, len(inputs)
    means = torch.from_numpy(scaler.typical)
    values = inputs.numbers.numpy() * np.array(scaler.scale) + scaler.offset
    values = np.expm1(values) if featuriser.log_counts else values
    for column, (name, words) in enumerate(COUNT_WORDS.items()):
        typical = partial(_with_typical, inputs, "numbers", [column], means)
        yield Factor(name, typical, partial(_filled, words, [values[:, column].round()]))
    if featuriser.shape.text:
        mean = torch.from_numpy(featuriser.text.typical)
        yield Factor(
            "abstract",
            lambda: replace(inputs, text=mean.half().expand(count, -1)),
            lambda rows: pa.repeat("The subject matter of its abstract", len(rows)),
        )
    if featuriser.cpc_classes:
        names = pa.array(featuriser.cpc_classes).take(inputs.cpc.ids.numpy())
        classes = pa.ListArray.from_arrays(inputs.cpc.offsets.int().numpy(), names)
        none = Bags(inputs.cpc.ids[:0], torch.zeros_like(inputs.cpc.offsets))
        yield Factor(
            "cpc",
            lambda: replace(inputs, cpc=none),
            partial(_filled, "Its CPC classes: {}", [pc.binary_join(classes, ", ")]),
        )
    if featuriser.assignees and owners is not None:
        unknown = Bags(torch.full((count,), OTHER_ASSIGNEE), torch.arange(count + 1))
        named = partial(_filled, "Its owner at grant: {}", [pc.fill_null(owners, "no assignee")])
        yield Factor("assignee", lambda: replace(inputs, assignees=unknown), named)


def _history_factors(network: HistoryNetwork, inputs: Inputs) -> Iterator[Factor]:
    values, typical = inputs.history.float().numpy().astype(float), network.typical.cpu()
    changed = partial(_with_typical, inputs, "history", typical=typical)
    for group, whose in WHOSE_RATE.items():
        for deal in DEALS.values():
            columns = [FEATURES.index(f"{group}_{deal}_{span}") for span in ("recent", "lifetime")]
            words = f"{whose} rate of {deal} is {{}} times the average lately, and {{}} overall"
            shown = list(_two_digits(np.exp(values[:, columns])).T)
            yield Factor(
                f"{group}_{deal}", partial(changed, columns), partial(_filled, words, shown)
            )
    for name, words in HISTORY_WORDS.items():
        own = values[:, FEATURES.index(name)]
        if name == "government_interest":
            own = np.where(own > 0, "yes", "none recorded")
        elif name in ("pendency", "age"):
            own = own.round(1)
        else:
            own = (_two_digits if name == "portfolio" else np.round)(np.expm1(own).round())
        yield Factor(name, partial(changed, [FEATURES.index(name)]), partial(_filled, words, [own]))


def _with_typical(
    inputs: Inputs, field: str, columns: list[int], typical: torch.Tensor
) -> Inputs | None:
    values = getattr(inputs, field).clone()
    usual = typical[columns].to(values.dtype)
    if ((values[:, columns] == usual) | values[:, columns].isnan()).all():
        return None
    values[:, columns] = usual
    return replace(inputs, **{field: values})


def _filled(template: str, columns: list[np.ndarray | pa.Array], rows: np.ndarray) -> pa.Array:
    first, *rest = template.split("{}")
    parts = [first]
    for column, words in zip(columns, rest, strict=True):
        values = pa.array(column.take(rows))
        if pa.types.is_floating(values.type):
            values = map_distinct(values, lambda value: f"{value:,.10g}", pa.string())
        parts += [values.cast(pa.string()), words]
    return pc.binary_join_element_wise(*parts, "")


def _two_digits(values: np.ndarray) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(np.maximum(values, 0.01))) - 1)
    return np.asarray((values / unit).round() * unit)
