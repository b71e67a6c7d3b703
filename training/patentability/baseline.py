"""What `best` has to beat: character n-gram TF-IDF of title and abstract, in a regression."""

from collections.abc import Sequence

import numpy as np

BASELINE, BASELINE_LABEL = "baseline", "Baseline: character n-grams"
BASELINE_ROWS = 10_000  # on either side: counting n-grams takes longer than all the models


def baseline_scores(
    training: Sequence[str], granted: np.ndarray, tested: Sequence[str]
) -> np.ndarray:
    """The probability of a grant for each text in `tested`."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    grams = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), min_df=2, sublinear_tf=True)
    # The padding gives even blank texts a vocabulary.
    columns = grams.fit_transform(f" {text}." for text in training)
    model = LogisticRegression(max_iter=500).fit(columns, granted)
    return model.predict_proba(grams.transform(f" {text}." for text in tested))[:, 1]
