"""Scores raw application text from a folder of fitted state, with no JVM and no MLflow.

It writes and logs nothing of the text. This module is also the loader of the registered models.
"""

import json
import warnings
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import logit

from patent_spark.errors import UserError
from patent_spark.patentability.description import describe
from patent_spark.patentability.frames import applications_of
from patent_spark.patentability.leaks import as_seen_by_models
from patent_spark.patentability.models import Model, load_model
from patent_spark.patentability.names import BEST, FEATURES
from patent_spark.patentability.provenance import PatentabilityProvenance
from patent_spark.patentability.sample import Sample
from patent_spark.patentability.word_age import WordAges, as_days
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.files import check_format, local_copy
from patent_spark.platform.workspace import Workspace
from patent_spark.text.encoder import Encoder, embed, load_encoder
from patent_spark.text.language import LANGUAGES, languages
from patent_spark.text.syntax import syntax_counts
from patent_spark.text.words import Bag

FORMAT_VERSION = 1
ABOUT_FILE, WORD_AGES_FILE, ENCODER_FOLDER = "bundle.json", "word_ages.parquet", "encoder"
FRAME_ROWS = 500  # described at a time, so that memory does not grow with the frame
BASE = ("base", "An average application")


class Predictor:
    """For frames with any of the columns of `applications`, of which some text is required.

    A frame without a `filing_date` column holds drafts, filed just after the corpus's last filing.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.about: dict[str, Any] = json.loads((folder / ABOUT_FILE).read_text(encoding="utf-8"))
        check_format(self.about, FORMAT_VERSION, folder)
        self.models: dict[str, Model] = {
            name: load_model(folder / f"{name}.npz") for name in self.about["models"]
        }

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """The models that the table `patentability` was scored by."""
        commit = workspace.table("patentability").last_commit()
        if commit is None:
            raise UserError(
                f"{workspace.root} has no patentability models. Run `patent-spark patentability`."
            )
        return cls(local_copy(workspace.root / PatentabilityProvenance.of(commit).folder))

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column for each of `FEATURES`, NaN where the frame lacks its source."""
        numbers = np.concatenate([sample.numbers for sample in self._samples(frame)])
        return pd.DataFrame(numbers, frame.index, list(FEATURES))

    def scores(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column for each model: the probability of a grant."""
        parts = [pd.DataFrame(self.score_sample(sample)) for sample in self._samples(frame)]
        return pd.concat(parts).set_axis(frame.index)

    def contributions(self, frame: pd.DataFrame, model: str = BEST) -> pd.DataFrame:
        """`row` (a position), `feature`, `label`, `value` and `contribution`, the largest first.

        A row's contributions, that of the feature `base` included, sum to its score's log odds.
        """
        return self._explained(frame, model)[1]

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What a registered model returns: `score`, and `contributions` as JSON by feature."""
        scores, parts = self._explained(frame, self.about["models"][-1])
        texts = [
            json.dumps(dict(zip(own.feature, own.contribution, strict=True)), ensure_ascii=False)
            for _, own in parts.groupby("row")
        ]
        return pd.DataFrame({"score": scores, "contributions": texts}, frame.index)

    def score_sample(self, sample: Sample) -> dict[str, np.ndarray]:
        """Each model's scores for rows that are already described."""
        return {name: model.scores(sample) for name, model in self.models.items()}

    def _explained(self, frame: pd.DataFrame, model: str) -> tuple[np.ndarray, pd.DataFrame]:
        sample = Sample.stacked(list(self._samples(frame)))
        scores, names = self.models[model].scores(sample), ["row", "feature", "label"]
        cells = pd.DataFrame(
            self.models[model].contributions(sample), columns=[*names, "contribution"]
        )
        parts = cells.groupby(names, as_index=False).sum()
        base = logit(scores) - parts.groupby("row").contribution.sum()
        parts = pd.concat([parts, base.reset_index().assign(feature=BASE[0], label=BASE[1])])
        places = pd.Index(list(FEATURES)).get_indexer(parts.feature)
        values = sample.numbers[parts.row.to_numpy(int), places]
        parts.insert(3, "value", np.where(places >= 0, values, np.nan))
        order = np.lexsort([-parts.contribution.abs(), parts.row])
        return scores, parts.iloc[order].reset_index(drop=True)

    def _samples(self, frame: pd.DataFrame) -> Iterator[Sample]:
        if "filing_date" not in frame and (last := self.about["last_filing"]):
            frame = frame.assign(filing_date=date.fromisoformat(last) + timedelta(1))
        for start in range(0, max(len(frame), 1), FRAME_ROWS):
            given = applications_of(frame.iloc[start : start + FRAME_ROWS])
            rows = as_seen_by_models(given, self.about["withheld"])
            columns = describe(rows, self.about["main_part"])
            self._check_language(columns["summary"])
            columns |= {
                n: combine_chunks(rows[n]) for n in ("filing_date", "ipc", "applicant", "firm")
            }
            columns |= syntax_counts(columns["main_part"])
            bag = Bag.of_words(columns["words"])
            columns |= self._word_ages.histograms(bag, as_days(rows["filing_date"]))
            columns["embedding"] = pa.nulls(len(rows), pa.binary())
            if width := self.about["embedding_width"]:
                columns["embedding"] = embed(self._encoder, columns["summary"])
            yield Sample.of(pa.table(columns), width)

    def _check_language(self, texts: pa.Array) -> None:
        for language in set(languages([texts]).drop_null().to_pylist()) - {
            *self.about["languages"]
        }:
            name = LANGUAGES[language]
            warnings.warn(
                f"The model saw no {name} text, so those scores mean little.", stacklevel=2
            )

    @cached_property
    def _word_ages(self) -> WordAges:
        return WordAges(pq.read_table(self._folder / WORD_AGES_FILE))

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder(self._folder / ENCODER_FOLDER)


def _load_pyfunc(path: str) -> Predictor:
    return Predictor(Path(path))
