"""A block of a file on its way to becoming staged rows, with every row accounted for."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.errors import UserError
from patent_spark.platform.arrays import combine_chunks, list_items
from patent_spark.records import numbers
from patent_spark.records.applications import MAX_TEXT_CHARACTERS
from patent_spark.records.arrays import (
    as_lists,
    as_text,
    distinct_lists,
    map_distinct,
    null_unless,
    tidy_lists,
    to_mask,
)
from patent_spark.records.dates import FIRST_PATENT, parse_dates, plausible

MAX_FIELD_BYTES = 1 << 20
type Mask = pa.Array | np.ndarray


@dataclass
class Block:
    """Some rows of a file, as a format's reader found them."""

    table: pa.Table
    # Rows that could not be split into columns: the reason and the text.
    broken: list[tuple[str, str]] = field(default_factory=list)
    # The same rows with every column, where `table` has only those that the source uses.
    in_full: Callable[[], pa.Table] | None = None


class Rows:
    """What a source's `convert` reads columns from, and gives its verdicts and results to."""

    def __init__(self, block: Block, headers: Mapping[str, str], date_order: str) -> None:
        self._block = block
        self._headers = headers
        self._date_order = date_order
        self._text: dict[str, pa.Array] = {}
        self._live = np.ones(len(self), bool)
        self._emitted: list[tuple[str, pa.Table, np.ndarray]] = []
        self._rejected: list[tuple[str, np.ndarray]] = []
        self._blanked: list[tuple[str, np.ndarray]] = []
        self.filtered: Counter[str] = Counter()

    def __len__(self) -> int:
        return self._block.table.num_rows

    def has(self, name: str) -> bool:
        """Whether the file has this column."""
        return name in self._headers

    def column(self, name: str) -> pa.Array:
        """A column as the format gave it, or nulls if the file lacks it."""
        if not self.has(name):
            return pa.nulls(len(self))
        return combine_chunks(self._block.table[self._headers[name]])

    def text(self, name: str) -> pa.Array:
        """A column as trimmed strings, with null for a blank."""
        if pa.types.is_nested(self.column(name).type):
            raise UserError(f"column {self._headers[name]} holds lists. Give single values.")
        text = self._trimmed(name)
        if (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_FIELD_BYTES:
            self.reject(pc.greater(pc.binary_length(text), MAX_FIELD_BYTES), "field over 1 MiB")
        return text

    def joined(self, first: str, second: str) -> pa.Array:
        """Two columns with a space between them, as a first and a last name."""
        parts = self.text(first), self.text(second)
        return pc.coalesce(pc.binary_join_element_wise(*parts, " "), *parts)

    def first(self, name: str, separator: str) -> pa.Array:
        """The first of the items that `split` gives."""
        owners, items = list_items(self.split(name, separator))
        return items.take(pc.index_in(pa.arange(0, len(self)), pa.array(owners)))

    def prose(self, name: str) -> pa.Array:
        """As `text`, for a column that may be long, or a list of paragraphs. It costs no row."""
        column = self.column(name)
        if pa.types.is_nested(column.type):
            owners, items = self.items(name)
            column = pc.binary_join(as_lists(owners, as_text(items).fill_null(""), len(self)), "\n")
        text = _without_null_marks(as_text(column))
        if (pc.max(pc.binary_length(text)).as_py() or 0) <= MAX_TEXT_CHARACTERS:
            return text
        too_long = pc.greater(pc.utf8_length(text), MAX_TEXT_CHARACTERS)
        self.note(too_long, f"{name} cut to {MAX_TEXT_CHARACTERS:,} characters")
        return pc.utf8_slice_codeunits(text, 0, MAX_TEXT_CHARACTERS)

    def items(self, name: str, part: str | None = None) -> tuple[np.ndarray, pa.Array]:
        """The row of each item of a list column, and the items or one of their fields."""
        column = self.column(name)
        # A Parquet file that was loaded into BigQuery and exported again has `list.element`.
        if wrapped := pa.types.is_struct(column.type) and column.type.names == ["list"]:
            column = pc.struct_field(column, 0)
        if not pa.types.is_nested(column.type):
            if self.text(name).null_count < len(self):
                raise UserError(
                    f"column {self._headers[name]} should hold lists, which CSV cannot. "
                    "Export the table as JSON, Parquet or Avro."
                )
            column = pa.nulls(len(self), pa.list_(pa.null()))
        owners, items = list_items(column)
        items = pc.struct_field(items, 0) if wrapped else items
        if part is None:
            return owners, items
        has_part = pa.types.is_struct(items.type) and part in items.type.names
        return owners, as_text(pc.struct_field(items, part) if has_part else pa.nulls(len(items)))

    def lists(self, name: str, part: str | None = None) -> pa.Array:
        """A list column as distinct, trimmed strings."""
        owners, items = self.items(name, part)
        return distinct_lists(owners, as_text(items), len(self))

    def split(self, name: str, separator: str) -> pa.Array:
        """A column of lists, or of texts in which the pattern `separator` divides the items."""
        if pa.types.is_nested(self.column(name).type):
            return self.lists(name)
        # A name pasted from a web page must be the same name as one that was typed.
        text = pc.replace_substring(pc.utf8_normalize(self.text(name), "NFC"), "\xa0", " ")
        return tidy_lists(pc.split_pattern_regex(text, separator))

    def counts(self, name: str) -> pa.Array:
        """Small whole numbers. What is none is blanked and counted."""
        values = numbers.whole_numbers(self.text(name))
        values = null_unless(values, pc.less(values, 10**6)).cast(pa.int32())
        self._note_blanks(name, values, f"{name} is no count")
        return values

    def is_yes(self, name: str) -> pa.Array:
        """A flag written as 1, Y or true."""
        yes = ("1", "1.0", "y", "yes", "true")
        answers = map_distinct(self.text(name), lambda text: text.lower() in yes, pa.bool_())
        return pc.fill_null(answers, False)

    def dates(self, name: str, meaning: str, earliest: date = FIRST_PATENT) -> pa.Array:
        """Plausible dates. The others are blanked and counted."""
        values = self._plausible_dates(name, earliest)
        self._note_blanks(name, values, f"impossible {meaning}")
        return values

    def any_dates(self, name: str, meaning: str) -> pa.Array:
        """As `dates`, for a day that may lie in the future."""
        values = self._parsed_dates(name)
        self._note_blanks(name, values, f"impossible {meaning}")
        return values

    def required_dates(
        self,
        name: str,
        meaning: str,
        earliest: date = FIRST_PATENT,
        exempt: Mask | None = None,
    ) -> pa.Array:
        """Plausible dates. A row without one is rejected, unless it is `exempt`."""
        values = self._plausible_dates(name, earliest)
        lacking = to_mask(values.is_null()) & (True if exempt is None else ~to_mask(exempt))
        self.reject(lacking & to_mask(self.text(name).is_null()), f"no {meaning}")
        self.reject(lacking, f"impossible {meaning}")
        return values

    def patent_keys(self, name: str) -> pa.Array:
        """The key of each row's patent. A row without a US patent number is rejected."""
        ids = numbers.patent_ids(self.text(name))
        self.reject(ids.is_null(), "no US patent number")
        return numbers.patent_keys(ids)

    def reject(self, mask: Mask, reason: str) -> None:
        """These rows are faulty: they go to `rejects`. A row's first verdict stands."""
        if (hit := self._settle(mask)).any():
            self._rejected.append((reason, np.flatnonzero(hit)))

    def drop(self, mask: Mask, reason: str) -> None:
        """These rows are sound but of no use."""
        if (hit := self._settle(mask)).any():
            self.filtered[reason] += int(hit.sum())

    def note(self, mask: Mask, reason: str) -> None:
        """These rows are kept, but lack a value or deserve another remark."""
        self._blanked.append((reason, to_mask(mask)))

    def emit(self, part: str, where: Mask | None = None, **columns: pa.Array) -> None:
        """Values to stage for the rows that are kept. `merging` says what a `part` is."""
        chosen = np.ones(len(self), bool) if where is None else to_mask(where)
        self._emitted.append((part, pa.table(columns), chosen))

    def emitted(self) -> list[tuple[str, pa.Table]]:
        """What was emitted, without the rows that were rejected or dropped before or after."""
        kept = [(part, table, chosen & self._live) for part, table, chosen in self._emitted]
        return [(part, t if m.all() else t.filter(m)) for part, t, m in kept if m.any()]

    def rejects(self) -> list[tuple[str, str]]:
        """The reason and the text of each faulty row."""
        found = list(self._block.broken)
        if self._rejected:
            table = self._block.in_full() if self._block.in_full else self._block.table
            for reason, positions in self._rejected:
                for row in table.take(positions).to_pylist():
                    found.append((reason, json.dumps(row, ensure_ascii=False, default=str)))
        return found

    def kept(self) -> int:
        """The number of rows that were neither rejected nor dropped."""
        return int(self._live.sum())

    def blanked(self) -> Counter[str]:
        """How many values of the kept rows were set aside, by reason."""
        counts: Counter[str] = Counter()
        for reason, mask in self._blanked:
            counts[reason] += int((mask & self._live).sum())
        return +counts

    def drop_empty(self) -> None:
        """Spreadsheets leave rows that hold only separators."""
        empty = np.ones(len(self), bool)
        for name in self._headers:
            column = self.column(name)
            if column.type == pa.string():
                column = self._trimmed(name)
            empty &= to_mask(column.is_null())
            if not empty.any():
                return
        self.drop(empty, "empty row")

    def _trimmed(self, name: str) -> pa.Array:
        if name not in self._text:
            self._text[name] = _without_null_marks(as_text(self.column(name)))
        return self._text[name]

    def _settle(self, mask: Mask) -> np.ndarray:
        hit = to_mask(mask) & self._live
        self._live &= ~hit
        return hit

    def _plausible_dates(self, name: str, earliest: date) -> pa.Array:
        return plausible(self._parsed_dates(name), earliest)

    def _parsed_dates(self, name: str) -> pa.Array:
        try:
            return parse_dates(self.text(name), self._date_order)
        except UserError as error:
            raise UserError(f"in column {self._headers[name]}, {error}") from None

    def _note_blanks(self, name: str, values: pa.Array, reason: str) -> None:
        if values.null_count > self.text(name).null_count:
            given = to_mask(pc.not_equal(self.text(name), "0"))
            self.note(given & to_mask(values.is_null()), reason)


def _without_null_marks(text: pa.Array) -> pa.Array:
    """How databases write a missing value."""
    return null_unless(text, pc.invert(pc.or_(pc.equal(text, "NULL"), pc.equal(text, "\\N"))))
