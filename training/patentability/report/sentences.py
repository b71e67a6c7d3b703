"""The results in plain words, for the terminal, the report and any page that shows a score."""

from collections.abc import Mapping
from typing import Any

from patent_spark.patentability.names import BEST, MODELS
from training.patentability.baseline import BASELINE_LABEL, BASELINE_ROWS
from training.patentability.folds import GROUPED, LATER, RANDOM, SCHEMES

Metrics = Mapping[str, Any]
USEFUL_AUC = 0.55


def conclusion(metrics: Metrics) -> list[str]:
    """How good `best` is, by the fairest test that the data allowed."""
    scheme = metrics["headline_scheme"]
    best, rows = metrics["models"][BEST][scheme], metrics["schemes"][scheme]["rows"]
    tested = (
        f"{rows:,} {'simulated ' * metrics['simulated']}applications"
        + {
            LATER: f" filed from {metrics['test_from']}, later than any that it learned from",
            GROUPED: " of applicants that it had not seen",
            RANDOM: " in random folds",
        }[scheme]
    )
    sentences = [
        f"Shown one granted and one rejected application, the best model scores the granted one "
        f"higher {best['auc']:.0%} of the time (AUC {interval(best)}), where chance gives 50%.",
        f"That was measured on {tested}.",
    ]
    if best["auc_low"] <= 0.5:
        sentences.append("That is not reliably better than chance, so do not act on the scores.")
    else:
        lowest, highest = (best["calibration"][end]["observed"] for end in (0, -1))
        sentences.append(
            f"Of the fifth that it scored highest, {highest:.0%} were granted; of the lowest, "
            f"{lowest:.0%}."
        )
    if gain := metrics["best_over_baseline"]:
        sentences.append(
            f"Against a character n-gram baseline, its AUC differs by {gain['difference']:+.3f} "
            f"({gain['difference_low']:+.3f} to {gain['difference_high']:+.3f})."
        )
    if (grouped := metrics["models"][BEST].get(GROUPED)) and scheme != GROUPED:
        sentences.append(f"For applicants that it has not seen, its AUC is {interval(grouped)}.")
    if (within := metrics["best_within_applicant"]) is not None:
        sentences.append(
            f"Among the applications of one applicant, its AUC is {within:.3f}"
            + (": it tells applicants apart, not drafts." if within < USEFUL_AUC else ".")
        )
    return sentences


def cautions(metrics: Metrics, withheld: list[str]) -> list[str]:
    """What was left out or could not be measured, and why."""
    schemes, notes = metrics["schemes"], []
    if withheld:
        notes.append(
            f"No model was shown {', '.join(withheld)}: whether it is filled differs so much "
            "between granted and rejected applications that it would give the outcome away."
        )
    if LATER not in schemes:
        notes.append("Later years were not measured: too few applications have filing dates apart.")
    elif max(schemes[LATER]["rows"], schemes[LATER]["earlier_rows"]) > BASELINE_ROWS:
        notes.append(
            f"The baseline used a sample of at most {BASELINE_ROWS:,} rows on either side."
        )
    if GROUPED not in schemes:
        notes.append("Folds by applicant were not measured: too few applicants are named.")
    if (fitted := schemes[RANDOM]["rows"]) < metrics["data"]["labelled"]:
        notes.append(f"The models learned from a sample of {fitted:,} (patentability.max_rows).")
    return notes


def interval(figures: Mapping[str, float]) -> str:
    """An AUC with its 95% interval."""
    return f"{figures['auc']:.3f}, {figures['auc_low']:.3f} to {figures['auc_high']:.3f}"


def auc_rows(metrics: Metrics) -> list[list[str]]:
    """The AUC of each model in each scheme, under a heading."""
    rows = {
        name + "*" * (name == metrics["chosen_model"]): f for name, f in metrics["models"].items()
    }
    rows |= {"baseline": metrics["baseline"]} if metrics["baseline"] else {}
    cells = [
        [
            name,
            *(
                interval(own[s]).replace(", ", " (") + ")" if s in own else ""
                for s in metrics["schemes"]
            ),
        ]
        for name, own in rows.items()
    ]
    return [["AUC (95%)", *map(SCHEMES.__getitem__, metrics["schemes"])], *cells]


def label(model: str) -> str:
    """A model's or the baseline's name for a reader."""
    return MODELS.get(model, BASELINE_LABEL)
