"""Scores and text vectors for what the workspace does not hold. Imports torch, so load it late."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.answers.market import Queries
from patent_spark.catalogue.neighbours import unit_vectors
from patent_spark.errors import UserError
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.frames import patent_columns
from patent_spark.licensing.predictor import Predictor
from patent_spark.platform.arrays import list_items
from patent_spark.platform.files import is_finished, local_copy
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import party_keys
from patent_spark.text.encoder import embed, load_encoder


class Inventions:
    """The model that gave the catalogue's scores, and the encoder that gave its vectors."""

    def __init__(self, workspace: Workspace, about: dict[str, Any], featuriser: Featuriser) -> None:
        self._as_of, self._featuriser = about["as_of"], featuriser
        bundle = workspace.root / about["bundle"]
        if not is_finished(bundle):
            raise UserError(
                f"{bundle} has been deleted. Run `patent-spark score` to fetch it again."
            )
        self._predictor = Predictor(local_copy(bundle))
        self._encoder = self._predictor.encoder
        if featuriser.encoder != self._predictor.featuriser.encoder and featuriser.encoder:
            self._encoder = load_encoder(
                local_copy(workspace.root / "encoders" / featuriser.encoder)
            )

    def scores(self, frame: pd.DataFrame) -> pd.DataFrame:
        """From the catalogue's date, on which one with no grant date counts as granted."""
        # An owner left blank is unknown, which is not the same as a patent that has none.
        named = patent_columns(frame, dated=False, history=False)["assignees"].to_pylist()
        frame = frame.assign(assignees=[names or ["an unnamed owner"] for names in named])
        return self._predictor.explain(frame, self._as_of)

    def queries(self, frame: pd.DataFrame) -> Queries:
        columns = patent_columns(frame, dated=False, history=False)
        if self._encoder and self._featuriser.encoder:
            columns["embedding"] = embed(self._encoder, columns["abstract"])
        text = self._featuriser.transform(pa.table(columns))["text"]
        query, names = list_items(columns["assignees"])
        owners = query, party_keys(names)
        return Queries(unit_vectors(text, self._featuriser), np.full(len(frame), -1), owners)
