"""Text encoders on real abstracts: how well each predicts the CPC class, and how fast it runs."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import normalize

from benchmarks.common import Rows, real_data, timed
from patent_spark.platform.console import say, say_table
from patent_spark.settings.sections import TextSettings
from patent_spark.text import lsa, transformer
from patent_spark.text.encoder import load_encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MIN_CLASS_PATENTS = 20


def main() -> None:
    if not (data := real_data("us_energy/patentsview")):
        return
    patents = _labelled_abstracts(data)
    texts, early = pa.array(patents.patent_abstract), (patents.patent_date < "2019").to_numpy()
    with tempfile.TemporaryDirectory() as lsa_folder, tempfile.TemporaryDirectory() as model_folder:
        lsa.fit(texts.filter(early), None, Path(lsa_folder))
        transformer.store(TextSettings(encoder=MINILM), Path(model_folder))
        fitted, minilm = load_encoder(Path(lsa_folder)), load_encoder(Path(model_folder))
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(patents.patent_abstract[early])
    results = {
        "lsa": timed(lambda: fitted.encode(texts)),
        "TF-IDF (scikit-learn)": timed(lambda: tfidf.transform(patents.patent_abstract)),
        "MiniLM": timed(lambda: minilm.encode(texts)),
    }
    say(
        f"{early.sum():,} patents before 2019 teach {patents.cpc_class.nunique()} classes; "
        f"{(~early).sum():,} later ones test."
    )
    rows: Rows = [("Encoder", "Width", "Accuracy", "Abstracts/s")]
    for name, (seconds, vectors) in results.items():
        vectors = normalize(vectors)
        model = LogisticRegressionCV(
            Cs=[3, 30, 300],
            cv=3,
            max_iter=300,
            scoring="accuracy",
            l1_ratios=[0],
            use_legacy_attributes=False,
        )
        model.fit(vectors[early], patents.cpc_class[early])
        accuracy = model.score(vectors[~early], patents.cpc_class[~early])
        rows.append((name, vectors.shape[1], f"{accuracy:.1%}", round(len(texts) / seconds)))
    say_table(rows)

    default = SentenceTransformer(MINILM)
    sample = texts if default.device.type == "cuda" else texts[:512]
    minilm.encode(sample[:64])  # both have now run once
    default.encode(sample[:64].to_pylist())
    ours, vectors = timed(lambda: minilm.encode(sample))
    peer, exact = timed(lambda: default.encode(sample.to_pylist()))
    cosine = np.sum(normalize(vectors) * normalize(exact), axis=1).min()
    say(
        f"  MiniLM: {len(sample) / ours:.0f} abstracts/s; sentence-transformers' default "
        f"{len(sample) / peer:.0f}, {peer / ours:.1f} times as long; least cosine {cosine:.4f}"
    )


def _labelled_abstracts(folder: Path) -> pd.DataFrame:
    """Patents with an abstract, and with a first CPC class that is not rare."""
    patents, abstracts, cpc = (
        pd.read_csv(folder / f"g_{name}.tsv", sep="\t", dtype=str)
        for name in ("patent", "patent_abstract", "cpc_current")
    )
    rows = (
        patents.merge(abstracts)
        .merge(cpc[cpc.cpc_sequence == "0"])
        .dropna(subset="patent_abstract")
    )
    return rows[rows.groupby("cpc_class").cpc_class.transform("size") >= MIN_CLASS_PATENTS]


if __name__ == "__main__":
    main()
