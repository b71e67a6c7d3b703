"""Scores a draft. This runs in the worker, which keeps and logs nothing of it."""

import warnings
from typing import Any

import pyarrow as pa

from patent_spark.answers.patents import PatentAnswers
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.parts import licensing
from patent_spark.records.applications import ipc_codes
from patent_spark.records.claims import claim_tree, independent_count
from patent_spark.text.language import languages

Row = dict[str, Any]
FACTORS = 8


def score_draft(loaded: LoadedScores, draft: Row) -> Row:
    """Each score, or in `notes` the reason why there is none."""
    answers, applications = loaded.patents, loaded.applications
    found: Row = {"licensing": None, "patentability": None, "notes": []}
    if applications is None:
        found["notes"].append(
            "No chance of a grant is given until `patent-spark patentability PATH` has been run."
        )
    else:
        with warnings.catch_warnings(record=True) as cautions:
            warnings.simplefilter("always", UserWarning)
            found["patentability"] = applications.draft(draft, FACTORS)
        found["patentability"]["simulated"] = applications.about["simulated"]
        own = (str(c.message) for c in cautions if c.filename.endswith("predictor.py"))
        found["notes"] += list(dict.fromkeys(own))
    if answers is None:
        found["notes"].append(
            "No licensing score is given until `patent-spark run PATH` has been run."
        )
    elif not draft["abstract"]:
        found["notes"].append("The licensing model reads the abstract. Add one to get its score.")
    elif languages([pa.array([draft["abstract"]])])[0].as_py() == "ja":
        found["notes"].append(
            "The licensing model has read US patents alone. Give the abstract in English to get "
            "its score."
        )
    else:
        found["licensing"] = _licensing(answers, draft)
    return found


def _licensing(answers: PatentAnswers, draft: Row) -> Row:
    claims = claim_tree(draft["claims"] or "")
    patent = {
        "abstract": draft["abstract"],
        "cpc": ipc_codes(draft["ipc"] or ""),
        "assignees": draft["applicant"] and [draft["applicant"]],
        "claim_count": len(claims) or None,
        "independent_claim_count": independent_count(claims) or None,
    }
    return answers.inventions(pa.Table.from_pylist([patent]).to_pandas())[0] | licensing(answers)
