"""What the figures of a study say, in sentences and in the terminal's table."""

from collections.abc import Mapping
from typing import Any

from patent_spark.licensing.labels.definitions import EVENT_WORDS

NAMES = {
    "cox": "Linear Cox",
    "dnn": "Classifiers",
    "deepsurv": "DeepSurv",
    "cure": "Cox cure",
    "boosted": "Boosted hazards",
    "deephit": "DeepHit",
    "renewal": "Renewal network",
    "fee_calendar": "Fee calendar alone",
    "random": "Random order",
    "owner_rate": "Owner's past rate",
}
YEARS = {"1y": "1 year", "3y": "3 years", "5y": "5 years"}
FEW_EVENTS = 30
SIGNIFICANCE = 0.05


def title(name: str) -> str:
    return NAMES.get(name, name)


def percent(value: float | None, digits: int = 0) -> str:
    return "n/a" if value is None else f"{100 * value:.{digits}f}%"


def number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def span(figures: Mapping[str, Any], key: str) -> str:
    """The interval of `key`, such as `recall_at_10_3y_owner`."""
    low, high = figures[f"{key}_low"], figures[f"{key}_high"]
    return "" if low is None else f"{100 * low:.0f}-{100 * high:.0f}%"


def headline_horizon(metrics: Mapping[str, Any]) -> str | None:
    """Three years if the test patents had events by then, and otherwise the next best."""
    return next((h for h in ("3y", "5y", "1y") if metrics["horizons"][h]["events"]), None)


def results_table(metrics: Mapping[str, Any]) -> list[list[str]]:
    """One line a model and baseline."""
    horizon = headline_horizon(metrics) or "3y"
    key = f"recall_at_10_{horizon}"
    rows = [["Model", f"Recall@10% in {horizon}", "95% by owner", "Lift", "C-index"]]
    for name, figures in (metrics["models"] | metrics["baselines"]).items():
        mark = " *" if name == metrics["best_model"] else ""
        lift = number(figures[f"lift_at_10_{horizon}"], 1)
        interval = span(figures, f"{key}_owner")
        rows.append(
            [name + mark, percent(figures[key]), interval, lift, number(figures["c_index"])]
        )
    return rows


def conclusion(metrics: Mapping[str, Any]) -> list[str]:
    """What an analyst needs first: how good the chosen model is, and how sure that is."""
    best, horizon = metrics["best_model"], headline_horizon(metrics)
    chosen = f"{title(best)} was chosen on the validation patents."
    if horizon is None:
        return [
            chosen,
            "No horizon has both enough follow-up and an event among the test patents, "
            "so its recall is not known yet.",
        ]
    figures, event = metrics["models"][best], EVENT_WORDS[metrics["event"]]
    key, events = f"recall_at_10_{horizon}", metrics["horizons"][horizon]["events"]
    sentences = [
        f"Reviewing the tenth of the test patents that {title(best)} ranks highest finds "
        f"{percent(figures[key])} of those with a recorded {event} within {YEARS[horizon]} of "
        f"{metrics.get('tested_on') or metrics['origin']} "
        f"(95% interval {span(figures, f'{key}_owner')}). Picking at random finds 10%.",
        chosen,
        *_comparisons(metrics),
        f"It predicts the event within {YEARS[horizon]} for "
        f"{percent(figures[f'mean_predicted_{horizon}'], 1)} of the test patents; it was recorded "
        f"for {percent(figures[f'observed_{horizon}'], 1)}.",
    ]
    if metrics.get("tested_on"):
        if calendar := metrics["models"].get("fee_calendar"):
            sentences[0] += f" Knowing only when fees fall due finds {percent(calendar[key])}."
        sentences.append(
            "These predictions were made up to four years before each patent's next deadline, from "
            "its face alone. No payment, reminder or missed due date was used."
        )
    if events < FEW_EVENTS:
        sentences.append(
            f"All this rests on only {events} event{'s' * (events > 1)}: read it as a rough guide."
        )
    unseen = [YEARS[h] for h, about in metrics["horizons"].items() if about["status"] != "observed"]
    if unseen:
        sentences.append(
            f"Not observed, since the test patents are too young: {' and '.join(unseen)}."
        )
    return sentences


def _comparisons(metrics: Mapping[str, Any]) -> list[str]:
    best = metrics["best_model"]
    verdicts: dict[str, list[str]] = {"better than": [], "worse than": [], "level with": []}
    for pair in metrics["pairwise"]:
        if best in (pair["first"], pair["second"]):
            first = pair["first"] == best
            p_value = pair["owners"]["p_value"]
            clear = p_value is not None and p_value < SIGNIFICANCE
            ahead = (pair["difference"] > 0) == first
            verdict = ("better than" if ahead else "worse than") if clear else "level with"
            verdicts[verdict].append(title(pair["second" if first else "first"]))
    parts = [f"{verdict} {', '.join(names)}" for verdict, names in verdicts.items() if names]
    sentences = [f"On the test patents, allowing for chance, it is {'; '.join(parts)}."]
    if title("random") not in verdicts["better than"]:
        sentences.append("It has not been shown to beat a random order, so do not rely on it yet.")
    return sentences
