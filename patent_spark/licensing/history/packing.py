"""Streams Spark's results into the arrays of a `History`, turning keys into row numbers."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.faces import STATIC_FEATURES
from patent_spark.licensing.history.layout import DEALS, ENTRY_KINDS, TOTALS
from patent_spark.licensing.history.store import NEVER, place
from patent_spark.platform.arrays import list_items
from patent_spark.platform.mapped import save_batches
from patent_spark.platform.scratch import Scratch
from patent_spark.records.arrays import run_starts

PATENTS_PER_TASK = 50_000
Arrays = dict[str, np.ndarray]


class Packer:
    """Each method writes some of the history's arrays into `folder`. Only `keys` is held."""

    def __init__(self, scratch: Scratch, folder: Path, keys: np.ndarray) -> None:
        self._scratch, self._folder, self._keys = scratch, folder, keys
        self._index = pd.Index(keys)

    def patents(self, faces: DataFrame, first_deals: DataFrame) -> None:
        rows = faces.join(first_deals, "key", "left").fillna(NEVER, list(DEALS))
        batches = (
            {
                "keys": batch["key"].to_numpy(),
                "first_owner": batch["first_owner"].to_numpy(),
                "subclass": batch["subclass"].to_numpy(),
                "facts": _matrix(batch, STATIC_FEATURES),
                "milestones": _matrix(batch, ("granted", *DEALS)),
            }
            for batch in self._in_key_order(rows)
        )
        save_batches(batches, self._folder)

    def entries(self, recorded_steps: DataFrame) -> None:
        kind = (F.array_position(F.lit(list(ENTRY_KINDS)), F.col("kind")) - 1).cast("byte")
        rows = recorded_steps.select("key", "step", "day", kind.alias("kind"), "owner")
        batches = (
            (
                self._rows(batch["key"]),
                {f"entry_{name}s": batch[name].to_numpy() for name in ("day", "kind", "owner")},
            )
            for batch in self._in_key_order(rows, "step")
        )
        self._save_lists("entry", batches)

    def cited(self, backward_citations: DataFrame) -> None:
        def pairs(batch: pa.Table) -> tuple[np.ndarray, np.ndarray]:
            lists, others = list_items(batch["others"])
            return self._rows(batch["key"])[lists], self._rows(others)

        self._save_citations("cited", map(pairs, self._in_key_order(backward_citations)))

    def citing(self, forward_citations: DataFrame) -> None:
        batches = self._in_key_order(forward_citations, "other")
        pairs = ((self._rows(batch["key"]), self._rows(batch["other"])) for batch in batches)
        self._save_citations("citing", pairs)

    def totals(self, running_totals: DataFrame) -> None:
        def numbered(batches: Iterable[pa.Table]) -> Iterator[Arrays]:
            count, previous = 0, np.array([-1])
            for batch in batches:
                party = np.concatenate([previous, batch["party"].to_numpy()])
                is_new = run_starts(party)[1:]
                index = count - 1 + np.cumsum(is_new)
                yield {
                    "parties": party[1:][is_new],
                    "places": place(index, batch["day"].to_numpy()),
                    "totals": _matrix(batch, TOTALS),
                }
                count, previous = count + int(is_new.sum()), party[-1:]

        save_batches(numbered(self._scratch.stream(running_totals)), self._folder)

    def _in_key_order(self, rows: DataFrame, then_by: str | None = None) -> Iterator[pa.Table]:
        """Each task sorts a range of keys. `orderBy` would compute the rows twice to find those."""
        low, high = (int(self._keys[0]), int(self._keys[-1])) if len(self._keys) else (0, 0)
        tasks = len(self._keys) // PATENTS_PER_TASK + 1
        task = ((F.col("key") - low) * tasks / (high - low + 1)).cast("int")
        placed = rows.where(F.col("key").between(low, high)).repartitionById(tasks, task)
        # As one number, which Spark sorts by radix in half the time.
        order = F.shiftleft("key", 32) + (F.col(then_by) if then_by else 0)
        return self._scratch.stream(placed.sortWithinPartitions(order))

    def _rows(self, keys: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """Each patent's row, or -1."""
        return np.asarray(self._index.get_indexer(keys.to_numpy()), np.int32)

    def _save_citations(self, name: str, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        """A citation of a patent that the workspace does not hold has no row to point to."""
        held = ((np.where(other >= 0, own, -1), {f"{name}_rows": other}) for own, other in pairs)
        self._save_lists(name, held)

    def _save_lists(self, name: str, batches: Iterable[tuple[np.ndarray, Arrays]]) -> None:
        """Each batch has some items, in order, and the row that owns each. Row -1 is skipped."""
        counts = np.zeros(len(self._keys) + 1, np.int32)

        def counted() -> Iterator[Arrays]:
            for rows, items in batches:
                np.add.at(counts, rows[rows >= 0] + 1, np.int32(1))
                yield {field: values[rows >= 0] for field, values in items.items()}

        save_batches(counted(), self._folder)
        save_batches([{f"{name}_starts": np.cumsum(counts, dtype=np.int32)}], self._folder)


def _matrix(batch: pa.Table, names: Iterable[str]) -> np.ndarray:
    return np.column_stack([batch[name].to_numpy() for name in names])
