import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from patent_spark.licensing.features.featuriser import Featuriser, Scaler
from patent_spark.platform.arrays import pack_vectors, unpack_vectors
from patent_spark.text import lsa
from patent_spark.text.encoder import embed, load_encoder

FEATURISER = Featuriser(
    log_counts=False,
    counts=Scaler(mean=[15, 5], offset=[10, 0], scale=[10, 20]),
    text=Scaler(mean=[1, 1], offset=[1, 1], scale=[2, 2]),
    cpc_classes=["A61", "G06"],
    assignees=["acmeinc", "zenith"],
    encoder="any",
)
COLUMNS = pa.schema(
    {
        "claim_count": pa.int32(),
        "citation_count": pa.int32(),
        "cpc": pa.list_(pa.string()),
        "assignees": pa.list_(pa.string()),
        "embedding": pa.binary(),
    }
)


def features(rows):
    return pa.table(FEATURISER.transform(pa.Table.from_pylist(rows, COLUMNS))).to_pylist()


def test_known_unknown_and_missing_values():
    full = {
        "claim_count": 20,
        "citation_count": 10,
        "cpc": ["G06F16/30", " g06N 3/08", "Z99Z1/00", "A61K9/00"],
        "assignees": ["Newcomer Ltd", "ACME, Inc.", None],
        "embedding": np.array([3, -1], np.float16).tobytes(),
    }
    assert features([full, {}]) == [
        {
            "numbers": [1, 0.5],
            "text": np.array([1, -1], np.float16).tobytes(),
            "cpc_ids": [0, 1],
            "assignee_ids": [0, 1],
        },
        {"numbers": [0.5, 0.25], "text": bytes(4), "cpc_ids": [], "assignee_ids": []},
    ]


NAMES = st.none() | st.lists(
    st.none() | st.sampled_from(["G06F", "A61", "Zenith", ""]) | st.text(max_size=4), max_size=3
)
COUNT = st.none() | st.integers(0, 10**6)


@given(
    st.lists(
        st.fixed_dictionaries({"claim_count": COUNT, "cpc": NAMES, "assignees": NAMES}), max_size=6
    )
)
def test_a_row_gets_the_same_finite_features_in_any_batch(rows):
    together = features(rows)
    assert together == [features([row])[0] for row in rows]
    assert all(np.isfinite(row["numbers"]).all() for row in together)


def test_packed_vectors_survive_slicing():
    vectors = np.arange(12.0).reshape(4, 3)
    assert (unpack_vectors(pack_vectors(vectors)[1:3], 3) == vectors[1:3]).all()


def test_lsa_at_full_rank_keeps_the_similarities_of_tf_idf(tmp_path):
    rng = np.random.default_rng(0)
    words = ["valve", "Heat", "pump,", "gene", "(cell)", "élan", "rotor-blade"]
    texts = [" ".join(rng.choice(words, 6)) for _ in range(40)]
    lsa.fit(pa.array(texts), 8, tmp_path)
    packed = embed(load_encoder(tmp_path), pa.array([None, *texts, "  "]))
    assert packed.is_null().to_pylist() == [True, *[False] * 40, True]
    ours = unpack_vectors(packed.drop_null(), 8).astype(float)
    tfidf = TfidfVectorizer(sublinear_tf=True).fit_transform(texts).toarray()
    assert ours @ ours.T == pytest.approx(tfidf @ tfidf.T, abs=5e-3)


@pytest.mark.parametrize("texts", [[" "], ["123"], ["one text"]])
def test_lsa_copes_with_almost_no_text(tmp_path, texts):
    lsa.fit(pa.array(texts), None, tmp_path)
    assert np.isfinite(load_encoder(tmp_path).encode(pa.array(["a new abstract", "42"]))).all()
