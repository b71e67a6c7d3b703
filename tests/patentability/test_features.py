from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from patent_spark.patentability.names import FEATURES, STRUCTURAL, SYNTACTIC
from patent_spark.patentability.word_age import as_days
from patent_spark.sources import full_text_xml, japanese_gazette
from patent_spark.text import parsing, syntax
from patent_spark.text.pieces import pieces
from patent_spark.text.words import Bag, count_words
from tests.patentability.helpers import described, sample_of, word_ages


def counts(*texts):
    return pa.table(syntax.syntax_counts(pa.array(texts, pa.string()))).to_pylist()


def test_structural_features():
    description = "It can turn, which enables a scan. See US 7,650,331 and WO 2005/012345."
    (row,) = described(
        {
            "title": "A box",
            "description": description,
            "claims": "1. A box. 2. (canceled) 3. The box of claim 1. 4. The box of claim 3.",
            "ipc": ["G06F 3/01", "A01B 1/00"],
            "inventor_count": 2.0,
            "drawing_sheets": "7",
        }
    )
    assert [row[name] for name in STRUCTURAL] == [5, len(description), 7, 3, 1, 3, 1, 2, 2, 2, 2]


def test_what_a_source_lacks_is_missing_and_not_zero():
    (row,) = described({"title": "A box"})
    assert {name for name in FEATURES if row.get(name) is not None} == {"title_characters"}
    assert counts(None) == [dict.fromkeys(SYNTACTIC)]


def test_the_route_of_filing_does_not_show_in_japanese_text():
    home, abroad = described(
        {"abstract": "【課題】 制御装置１０は、第１センサ２ａを動かすことができる。"},
        {"abstract": "制御装置(10)は、第1センサ(2a,2b)を動かすことができる。"},
    )
    assert home == abroad
    assert {"制御", "装置", "動かす"} <= set(home["words"].split())


@given(st.lists(st.lists(st.sampled_from(["Box", "box", "lid", "a", "42", "é"])), min_size=1))
def test_words_are_counted(texts):
    column = pa.array([", ".join(words) for words in texts])
    bag = Bag.of_words(*count_words(column, pa.repeat("en", len(texts))))
    expected = [Counter(map(str.lower, words)) for words in texts]
    names = np.array(["lid", "box", "unseen", "a"])
    assert Bag.stacked([bag, bag]).columns(names).toarray().tolist() == 2 * [
        [own["lid"], own["box"], 0, 0] for own in expected
    ]


@given(st.lists(st.tuples(st.integers(0, 40), st.sets(st.sampled_from("abcdef"))), min_size=1))
def test_word_ages_use_earlier_documents_only(documents):
    days = as_days(pa.array([date(1980, 1, 1) + timedelta(333 * n) for n, _ in documents]))
    bag = Bag.of_lists(pa.array([sorted(words) for _, words in documents], pa.list_(pa.string())))
    found = pa.table(word_ages(bag, days, 2).histograms(bag, days)).to_pandas().to_numpy()
    for (turn, words), values in zip(documents, found, strict=True):
        months = np.zeros(300)
        for word in words:
            earlier = [other for other, used in documents if other < turn and word in used]
            if len(earlier) >= 2:
                months[min(int(333 * (turn - min(earlier)) / 30.4375), 299)] += 1 / len(words)
        expected = months.reshape(20, 15).mean(axis=1) if words else np.full(20, np.nan)
        np.testing.assert_allclose(values, expected, rtol=1e-5)


@given(st.text("ab .。\n", max_size=60), st.integers(1, 9))
def test_pieces_lose_nothing(text, most):
    found = list(pieces(text, most))
    assert "".join(found) == text and max(map(len, found)) <= most


def test_counts_of_parses_that_are_known():
    # [The small valve] [opens] [the pipe] [in the tank]. [It] [closes].
    english, japanese = counts(
        "The small valve opens the pipe of the tank. It closes.", "赤い箱を机に置く。"
    )
    assert list(english.values()) == [3, 3, 4, 2, 11, 6]
    # [赤い] [箱を] [机に] [置く]
    assert list(japanese.values()) == [3, 2, 4, 1, 6, 4]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "A pump, which is driven by a motor (12), moves fluid that a filter has cleaned."),
        (
            "ja",
            "制御部は、ECUが検出した車速に基づいて、運転者に警報を出力することを特徴とする装置。",
        ),
    ],
)
def test_the_lean_parser_agrees_with_the_stock_pipeline(language, text):
    (ours,) = parsing.parse([text], language)
    import spacy

    stock = spacy.load(parsing.MODELS[language])(text)
    assert [(t.text, t.head.i, t.dep_.removesuffix("_bunsetu")) for t in ours] == [
        (t.text, t.head.i, t.dep_) for t in stock
    ]
    if language == "ja":
        assert counts(text)[0]["phrase_count"] == len(stock.user_data["bunsetu_heads"])


def test_a_megabyte_of_description_and_a_claim_of_5000_words():
    claim = "1. A box comprising " + "a lid that holds a pin, " * 834 + "and a hinge."
    japanese = "【請求項1】" + "箱を支える軸と、" * 600 + "を備える装置。"
    frame = pd.DataFrame(
        [
            {"claims": claim, "description": "It can turn. " * 80_000},
            {"claims": japanese, "description": "回転できる。" * 170_000},
        ]
    )
    english, japanese = pd.DataFrame(
        sample_of(frame, parse=True).numbers, columns=list(FEATURES)
    ).iloc
    assert (english.positive_expression_count, english.term_count) == (80_000, 5_010)
    assert (japanese.positive_expression_count, japanese.term_count) == (170_000, 3_003)


def test_every_real_full_text_gets_all_its_features(ingest, real_data):
    names = ("us_application_texts.jsonl.gz", "hupd", "uspto_xml", "jpo_xml")
    rows = [r for r in ingest(*(real_data / name for name in names)).applications if r["language"]]
    assert len(rows) == 303 + 10 + 11 + 38
    # `ingest` takes no text from grants and utility models, but a model may be given it.
    for path in (real_data / "jpo_xml").glob("*[BU].xml"):
        root = etree.parse(path).getroot()
        read = japanese_gazette.st96 if root.prefix else japanese_gazette.own_dtd
        rows.append(read(root) | {"filing_date": date(2020, 1, 1)})
    for path in (real_data / "uspto_xml").glob("US0*"):
        root = etree.parse(path).getroot()
        texts = {name: full_text_xml.text_of(root.find(name)) for name in ("claims", "description")}
        rows.append(texts | {"title": path.stem, "filing_date": date(2020, 1, 1)})
    frame = pd.DataFrame(rows)
    features = pd.DataFrame(sample_of(frame, parse=True).numbers, columns=list(FEATURES))
    from_text = features.drop(columns=["inventor_count", "drawing_sheets", "abstract_characters"])
    # A utility model's only claim is empty in its file.
    assert features.first_claim_characters.isna().sum() <= 1
    assert (
        from_text.drop(columns=["ipc_count", "in_ipc_section_a", "first_claim_characters"])
        .notna()
        .all(axis=None)
    )
    assert features.ipc_count.notna().tolist() == frame.ipc.notna().tolist()
    assert features.description_characters.max() > 800_000
    assert (features[["claim_count", *SYNTACTIC]] > 0).all(axis=None)
