"""What can be read off one application's own text and front page.

Spark, the registered models and the explorer all call `describe`, so they cannot disagree.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.patentability.names import SCOPE, STRUCTURAL
from patent_spark.platform.arrays import combine_chunks
from patent_spark.records.arrays import as_text, null_unless, to_mask
from patent_spark.records.claims import (
    JAPANESE_START,
    Claim,
    claim_tree,
    independent_count,
    tree_depth,
)
from patent_spark.text.language import languages
from patent_spark.text.words import count_words

DESCRIBED = dict.fromkeys(STRUCTURAL | SCOPE, "int") | {
    "words": "string",
    "word_counts": "array<int>",
    "summary": "string",  # what is embedded, and what the baseline reads
    "main_part": "string",  # what is parsed
}
# The rest of a description costs ten times the time, and a draft seldom has it.
OPENING_CHARACTERS = 2_000
SUMMARY_CHARACTERS = 2_000
POSITIVE = (
    r"\b(?:[Cc]an|[Ee]nabl(?:e[sd]?|ing)|capable|possible|able to)\b"
    r"|でき[るまた、]|出来る|可能[とでなに]|し得る"
)
DIGIT = r"[0-9\x{ff10}-\x{ff19}]"
CITED = (
    r"\b[0-9]{1,2},[0-9]{3},[0-9]{3}\b|\b20[0-9]{2}/0[0-9]{6}\b"
    r"|\b(?:WO|EP|JP|DE|GB|FR|CN|KR|US)[- ]?(?:[AB][- ])?[0-9][-/ 0-9]{5}|\bet al\b"
    rf"|(?:特開|特表|特公|実開|実公|特許第|国際公開)[第平昭]?{DIGIT}"
)
# Headings and reference signs differ by the route of filing, and so by the kind of publication.
GAZETTE_STYLE = (
    (r"【[^】]{0,20}】", ""),
    (r"\((?:[A-Za-z]{0,2}[0-9]+[A-Za-z']{0,2}[-,、~〜;: /・.]*)+\)", ""),
    (r"([^\P{Han}第図項]|[\p{Katakana}ー])[A-Z]?[0-9]+[A-Za-z]?(?:[,、][0-9]+[A-Za-z]?)*", r"\1"),
    (r"([^ -~])\s+", r"\1"),
)


def describe(applications: pa.Table, parsed: Sequence[str]) -> dict[str, pa.Array]:
    """The `DESCRIBED` columns, null where the source of one is. `parsed` names the main part."""
    title, abstract, claims, description = (
        combine_chunks(applications[name])
        for name in ("title", "abstract", "claims", "description")
    )
    language = languages([title, abstract, claims, description])
    trees = [claim_tree(text) if text else [] for text in claims.to_pylist()]
    has_claims = claims.is_valid()
    parts = {
        "title": title,
        "abstract": abstract,
        "first_claim": pa.array(map(_first_claim, trees), pa.string()),
        "claims": pa.array(
            ("\n".join(map(_one_line, tree)) or None for tree in trees), pa.string()
        ),
        "opening": pc.utf8_slice_codeunits(description, 0, OPENING_CHARACTERS),
    } | ({"description": description} if "description" in parsed else {})
    parts = {name: _plain(part, language) for name, part in parts.items()}
    words, word_counts = count_words(
        _lines(*(parts[name] for name in ("title", "abstract", "claims", "opening"))), language
    )
    gist = pc.coalesce(parts["abstract"], parts["first_claim"], parts["opening"])
    ipc = pc.binary_join(combine_chunks(applications["ipc"]), " ")
    numbers = {
        "title_characters": pc.utf8_length(title),
        "description_characters": pc.utf8_length(description),
        "drawing_sheets": combine_chunks(applications["drawing_sheets"]),
        "claim_count": null_unless(pa.array(map(len, trees), pa.int32()), has_claims),
        "independent_claim_count": null_unless(pa.array(map(independent_count, trees)), has_claims),
        "claim_tree_depth": null_unless(pa.array(map(tree_depth, trees)), has_claims),
        "in_ipc_section_a": pc.match_substring_regex(ipc, "(^| )A"),
        "ipc_count": pc.list_value_length(combine_chunks(applications["ipc"])),
        "inventor_count": combine_chunks(applications["inventor_count"]),
        "reference_count": pc.count_substring_regex(description, CITED),
        "positive_expression_count": pc.count_substring_regex(description, POSITIVE),
        "abstract_characters": pc.utf8_length(parts["abstract"]),
        "first_claim_characters": pc.utf8_length(parts["first_claim"]),
    }
    return {name: values.cast(pa.int32()) for name, values in numbers.items()} | {
        "words": words,
        "word_counts": word_counts,
        "summary": pc.utf8_slice_codeunits(_lines(parts["title"], gist), 0, SUMMARY_CHARACTERS),
        "main_part": pc.coalesce(_lines(*(parts[name] for name in parsed)), gist),
    }


def _first_claim(tree: list[Claim]) -> str | None:
    """The first with any text: in a gazette, a claim with formulas may be only an image."""
    return next(
        (_one_line(claim) for claim in tree if not JAPANESE_START.fullmatch(claim.text)), None
    )


def _one_line(claim: Claim) -> str:
    """Without its number, which would parse as a sentence."""
    return claim.text.lstrip("0123456789.) ").replace("\n", " ")


def _plain(texts: pa.Array, language: pa.Array) -> pa.Array:
    is_japanese = to_mask(pc.equal(language, "ja"))
    if not is_japanese.any():
        return texts
    plain = pc.utf8_normalize(texts.filter(is_japanese), "NFKC")
    for pattern, replacement in GAZETTE_STYLE:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return pc.replace_with_mask(texts, is_japanese, as_text(plain))


def _lines(*parts: pa.Array) -> pa.Array:
    """The parts that are there, each on a line of its own."""
    return as_text(pc.binary_join_element_wise(*(part.fill_null("") for part in parts), "\n"))
