"""The names of the features and the models, with labels in plain words. Standard library only."""

from pathlib import Path

STRUCTURAL = {
    "title_characters": "Characters in the title",
    "description_characters": "Characters in the description",
    "drawing_sheets": "Drawing sheets",
    "claim_count": "Claims",
    "independent_claim_count": "Independent claims",
    "claim_tree_depth": "Depth of the claim tree",
    "in_ipc_section_a": "In IPC section A (human necessities)",
    "ipc_count": "IPC codes",
    "inventor_count": "Inventors",
    "reference_count": "References cited in the description",
    "positive_expression_count": "Positive expressions in the description, such as “can”",
}
SYNTACTIC = {
    "max_dependency_depth": "Deepest chain of dependent phrases",
    "max_phrase_terms": "Most terms in a phrase",
    "max_sentence_phrases": "Most phrases in a sentence",
    "sentence_count": "Sentences in the main part",
    "term_count": "Terms in the main part",
    "phrase_count": "Phrases in the main part",
}
WINDOW_MONTHS, WINDOWS = 15, 20
WORD_AGE = {
    f"word_age_{window:02}": f"Words first seen {window * WINDOW_MONTHS} "
    + (f"to {(window + 1) * WINDOW_MONTHS - 1}" if window < WINDOWS - 1 else "or more")
    + " months earlier"
    for window in range(WINDOWS)
}
# Beyond the paper, for `best` alone. A draft or a search export has these too.
SCOPE = {
    "abstract_characters": "Characters in the abstract",
    "first_claim_characters": "Characters in the first claim",
}
# The columns of `application_features` that hold one number.
FEATURES = STRUCTURAL | SYNTACTIC | WORD_AGE | SCOPE
# Computed from the training rows' outcomes, and so in no table.
RATES = {
    "applicant_grant_rate": "The applicant's earlier grant rate",
    "class_grant_rate": "The class's earlier grant rate",
    "firm_grant_rate": "The law firm's earlier grant rate",
}

STRUCTURAL_ONLY, M01, M05, BEST = "structural", "m01", "m05", "best"
MODELS = {
    STRUCTURAL_ONLY: "Structural",
    "tfidf": "Structural + TF-IDF",
    M01: "M01: structural + syntactic complexity",
    "word_age": "Structural + word age",
    M05: "M05: M01 for each IPC subclass, averaged",
    BEST: "Best: all sets, embeddings and track records",
}
# `best` knows each firm's record, and so could show no firm doing better than expected.
GROUP_MODELS = {"firm": M01, "examiner": BEST}
# In MLflow, the chosen model. Each model is also registered with `-NAME` after it.
REGISTERED_NAME = "patent-spark-patentability"


def report_folder(workspace_root: Path) -> Path:
    """Where `report.html` and `metrics.json` are."""
    return workspace_root / "reports" / "patentability"
