"""One spelling for each patent, application and publication number, and for CPC codes.

Every function takes an Arrow array of any plain type and gives null for what is no such number.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.platform.arrays import combine_chunks
from patent_spark.records.arrays import as_text, ascending_lists, map_distinct, null_unless, to_mask

# Number series by prefix. A series' position is part of the stored keys: only ever append.
SERIES = {
    "": "utility",
    "D": "design",
    "PP": "plant",
    "RE": "reissue",
    "H": "other",
    "T": "other",
    "X": "other",
    "RX": "other",
    "AI": "other",
}
SERIES_SIZE = 10**9
KIND_CODE = r"(?:[A-Z]\d?)?"


def patent_ids(values: pa.Array) -> pa.Array:
    """`US 7,650,331 B1` and `07650331` give `7650331`; `D0939807` gives `D939807`."""

    def spelled_out(text: pa.Array) -> pa.Array:
        compact = pc.replace_substring_regex(_compact(text), "^DES(?:IGN)?", "D")
        pattern = rf"^(?P<series>{'|'.join(SERIES)})0*(?P<digits>[1-9]\d{{0,7}}){KIND_CODE}$"
        return _joined(pc.extract_regex(compact, pattern))

    def plain(digits: pa.Array) -> pa.Array:
        return _with_length(pc.ascii_ltrim(digits, "0"), 1, 8)

    return _normalise(values, plain, spelled_out)


def application_ids(values: pa.Array) -> pa.Array:
    """`US10/871,244` gives `10871244`, and a lost leading zero comes back.

    Google's and Lens's short form, `US-87124404-A`, lacks the series and so gives null.
    """

    def spelled_out(text: pa.Array) -> pa.Array:
        pattern = (
            r"^(?:(?:19|20)\d\d(?P<after_year>\d{8})A?"
            r"|(?P<series>\d\d?)/?(?P<serial>\d{6}))$"
        )
        return pc.ascii_lpad(_joined(pc.extract_regex(_compact(text), pattern)), 8, "0")

    def plain(digits: pa.Array) -> pa.Array:
        usual = pc.ascii_lpad(_with_length(digits, 7, 8), 8, "0")
        return usual if usual.null_count == digits.null_count else spelled_out(digits)

    return _normalise(values, plain, spelled_out)


def publication_ids(values: pa.Array) -> pa.Array:
    """`US2014/0229180A1` and Google's ten-digit `US-2014229180-A1` give `20140229180`."""

    def spelled_out(text: pa.Array) -> pa.Array:
        pattern = r"^(?P<year>20\d\d)/?(?P<serial>\d{6,7})(?:[AP]\d(?:\d{8})?|A)?$"
        parts = pc.extract_regex(_compact(text), pattern)
        serial = pc.ascii_lpad(pc.struct_field(parts, "serial"), 7, "0")
        return pc.binary_join_element_wise(pc.struct_field(parts, "year"), serial, "")

    def plain(digits: pa.Array) -> pa.Array:
        usual = _with_length(digits, 11, 11)
        return usual if usual.null_count == digits.null_count else spelled_out(digits)

    return _normalise(values, plain, spelled_out)


def whole_numbers(values: pa.Array) -> pa.Array:
    """Integers from 0 up, written as `1200`, `1,200` or `1200.0`."""

    def spelled_out(text: pa.Array) -> pa.Array:
        text = _without_exponent(pc.utf8_upper(pc.utf8_normalize(text, "NFKC")))
        text = pc.replace_substring_regex(text, r"[.,]00?$|[,.'\s](\d{3})", r"\1")
        return null_unless(text, pc.ascii_is_decimal(text))

    digits = _normalise(values, lambda text: text, spelled_out)
    return _with_length(digits, 1, 15).cast(pa.int64())


def is_foreign(values: pa.Array) -> pa.Array:
    """Whether a number carries another office's code, as `EP1234567` and `PCT/US01/04923` do."""
    text = pc.utf8_upper(as_text(values))
    has_office = pc.match_substring_regex(text, r"^(PCT|[A-Z]{2}[-\s]*[A-Z]{0,2}\d)")
    return pc.and_not(has_office, pc.match_substring_regex(text, r"^(US|PP|RE|RX|AI|DES)"))


def cpc_codes(values: pa.Array) -> pa.Array:
    """`h04l 9/0844` gives `H04L9/0844`."""
    return pc.replace_substring(pc.ascii_upper(as_text(values)), " ", "")


def patent_keys(ids: pa.Array) -> pa.Array:
    """Normalised patent numbers as integers that sort by series, then by number."""
    if pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py():
        return ids.cast(pa.int64())
    numbers = pc.ascii_ltrim(ids, "".join(SERIES)).cast(pa.int64())
    series = pc.index_in(pc.ascii_rtrim(ids, "0123456789"), pa.array(list(SERIES)))
    return pc.add(pc.multiply(series.cast(pa.int64()), SERIES_SIZE), numbers)


def key_array(ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """As `patent_keys`, in NumPy, with -1 for null."""
    return pc.fill_null(patent_keys(combine_chunks(ids)), -1).to_numpy()


def key_lists(owners: np.ndarray, numbers: pa.Array, length: int) -> pa.Array:
    """For each of `length` rows, the distinct keys of the US patents among its `numbers`."""
    keys = patent_keys(patent_ids(numbers))
    return ascending_lists(owners[to_mask(keys.is_valid())], keys.drop_null().to_numpy(), length)


def patents_of_keys(keys: np.ndarray) -> tuple[pa.Array, pa.Array]:
    """The `patent_id` and the `patent_type` that each key stands for."""
    series, numbers = np.divmod(keys, SERIES_SIZE)
    prefixes = pa.array(list(SERIES)).take(series)
    ids = pc.binary_join_element_wise(prefixes, pa.array(numbers).cast(pa.string()), "")
    return ids, pa.array(list(SERIES.values())).take(series)


def _normalise(
    values: pa.Array,
    plain: Callable[[pa.Array], pa.Array],
    spelled_out: Callable[[pa.Array], pa.Array],
) -> pa.Array:
    """Bulk files hold bare digits, which are spared the regular expressions."""
    text = as_text(values)
    unusual = to_mask(pc.invert(pc.ascii_is_decimal(text)))
    if not unusual.any():
        return plain(text)
    return pc.replace_with_mask(
        plain(null_unless(text, ~unusual)), unusual, spelled_out(text.filter(unusual))
    )


def _compact(text: pa.Array) -> pa.Array:
    """Upper case, without the country, words such as `Patent No.`, separators and `.0`."""
    text = _without_exponent(pc.utf8_upper(pc.utf8_normalize(text, "NFKC")))
    text = pc.replace_substring_regex(text, r"[.,]00?$|[\s,.'’\"=#\p{Pd}]", "")  # noqa: RUF001
    words = r"^(?:US)?(?:PAT(?:ENT)?|APP(?:L|LICATION)?|SER(?:IAL)?)?(?:NO|NUMBER)?"
    return pc.replace_substring_regex(text, words, "", max_replacements=1)


def _without_exponent(text: pa.Array) -> pa.Array:
    """A spreadsheet's 7.650331E+06 is a number, but its 7.65E+06 has lost digits and is none."""

    def in_full(written: str) -> str | None:
        digits, _, exponent = re.sub("[.,+]", "", written).partition("E")
        length = int(exponent) + 1
        return digits[:length] if len(digits.rstrip("0")) <= length <= len(digits) else None

    scientific = to_mask(pc.match_substring_regex(text, r"^\d([.,]\d+E\+?|E\+)\d\d?$"))
    full = map_distinct(text.filter(scientific), in_full, pa.string())
    return pc.replace_with_mask(text, scientific, full)


def _with_length(text: pa.Array, least: int, most: int) -> pa.Array:
    length = pc.binary_length(text)
    return null_unless(text, pc.and_(pc.greater_equal(length, least), pc.less_equal(length, most)))


def _joined(groups: pa.StructArray) -> pa.Array:
    return pc.binary_join_element_wise(*groups.flatten(), "")
