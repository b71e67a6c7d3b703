"""What the name of a party to a record tells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from patent_spark.records.arrays import map_distinct, to_mask
from patent_spark.records.kinds import is_federal_agency

NO_PARTY = 0
LEGAL_FORMS = (
    r"INC|INCORPORATED|CORP|CORPORATION|COMPANY|CO|LLC|L\.L\.C|LTD|LIMITED|L\.?P|LLP|PLC|GMBH|AG"
    r"|KG|S\.?A\.?S|S\.A|S\.L|S\.?P\.?A|S\.?R\.?L|B\.?V|N\.?V|N\.A|AB|KAISHA|THE"
)
# The records write a person as "SURNAME, GIVEN NAMES", and many firms as "NAME, INC.".
ORGANISATION = (
    rf"(?i)\b({LEGAL_FORMS}|UNIVERSITY|INSTITUTE|FOUNDATION|COLLEGE|REGENTS|TRUSTEES?|TRUST|BANK"
    r"|HOLDINGS|PARTNERSHIP)\b"
)
# Words in which a patent's face and its records differ: "Acme Corp." is "ACME CORPORATION, THE".
INCIDENTAL = (
    rf"\b({LEGAL_FORMS}|SA|KABUSHIKI|K\.K|AKTIENGESELLSCHAFT|AND)\b|,? AN? [A-Z ]*CORP\w*( OF .*)?$"
)
LENDER = (
    r"(?i)\bBAN(K|C|QUE|CO|CORP)\b|\w{4}BANK\b|\bN\.A\b|NATIONAL ASSOCIATION|\bAS .*(AGENT|LENDER)"
    r"|TRUST COMPANY|CREDIT SUISSE|SECURED PARTY"
)


def party_keys(names: pa.Array) -> np.ndarray:
    """One number for the spellings of a name, whatever its legal form; `NO_PARTY` for none."""
    encoded = pc.dictionary_encode(pc.fill_null(names, ""))
    upper = pc.utf8_upper(pc.utf8_normalize(encoded.dictionary, "NFKD"))
    # Compiling Unicode's classes takes milliseconds, which a search for one name would wait for.
    others = "[^A-Z0-9]+" if pc.all(pc.string_is_ascii(upper)).as_py() else r"[^\pL\pN]+"
    full, bare = (
        pc.replace_substring_regex(text, others, "")
        for text in (upper, pc.replace_substring_regex(upper, INCIDENTAL, ""))
    )
    distinct = pc.if_else(pc.equal(bare, ""), full, bare).cast(pa.binary()).to_pylist()
    keys = [xxh3_64_intdigest(name) >> 1 if name else NO_PARTY for name in distinct]
    return np.array(keys, np.int64)[encoded.indices.to_numpy()]


def are_people(parties: pa.Array) -> np.ndarray:
    """Whether each text of names has no organisation in it. A missing text counts as people."""
    names = pc.fill_null(parties, "")
    some_person = to_mask(pc.match_substring(names, ",")) | to_mask(pc.equal(names, ""))
    return some_person & ~to_mask(pc.match_substring_regex(names, ORGANISATION))


def are_lenders_or_agencies(names: pa.Array) -> np.ndarray:
    """Whether each name is that of a bank, a lenders' agent or a federal agency."""
    agencies = map_distinct(names, is_federal_agency, pa.bool_())
    return to_mask(pc.match_substring_regex(names, LENDER)) | to_mask(agencies)
