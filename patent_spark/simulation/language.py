"""Makes the titles, abstracts and names of simulated patents from the vocabulary."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.platform.ragged import spread
from patent_spark.simulation import vocabulary as v
from patent_spark.simulation.columns import lists, text

CLASS_COUNT, THEME_COUNT = 129, len(v.THEMES)
NOUN_COUNT = 60_000
VOWELS = "aeiou"
PRODUCTS = 4  # the first nouns of a domain; the others are parts


def domain_of(field: np.ndarray) -> np.ndarray:
    """Class 0 is of section A and class 1 of B, as the domains are."""
    return field % len(v.DOMAINS)


def invented_names(index: np.ndarray) -> pa.Array:
    """Another word for each index up to 32 million, such as `Kelriford`."""
    starts, middles, ends = map(pa.array, (v.NAME_STARTS, ["", *v.NAME_MIDDLES], v.NAME_ENDS))
    short = len(starts) * len(middles) * len(ends)
    further, mixed = index // short, index * 7_919 % short  # a prime, so neighbours differ
    start, middle, end = np.unravel_index(mixed, (len(starts), len(middles), len(ends)))
    extra = (middles.take(digit) for digit in np.divmod(further, len(middles)))
    return text(starts.take(start), middles.take(middle), *extra, ends.take(end))


def people(count: int, rng: np.random.Generator) -> pa.Array:
    """As the records write them: `KELRIFORD, ANNA`."""
    given = pa.array(v.GIVEN_NAMES).take(rng.integers(0, len(v.GIVEN_NAMES), count))
    return pc.utf8_upper(
        text(invented_names(rng.integers(10**6, 10**6 + 50_000, count)), ", ", given)
    )


def nouns(rng: np.random.Generator) -> list[str]:
    """The plain ones first, then those with a prefix, then those with two. All take `a`."""
    plain = list(dict.fromkeys(noun for domain in v.DOMAINS for noun in domain[1:]))
    found = []
    for prefixes in range(3):
        joined = map("".join, product(*[v.PREFIXES] * prefixes, plain))
        longer = [noun for noun in joined if noun[0] not in VOWELS]
        found += [longer[place] for place in rng.permutation(len(longer))[:NOUN_COUNT]]
    return list(dict.fromkeys(found))[:NOUN_COUNT]


class Author:
    """Fills templates. Each class has adjectives and materials of its own, and each theme aims."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.nouns = nouns(rng)
        adjectives = rng.permutation(list(map("".join, product(v.PREFIXES, v.STEMS))))
        materials = rng.permutation(
            list(map("".join, product(["poly"], v.MARKERS, v.MARKERS, v.POLYMERS)))
        )
        domains = np.array(v.DOMAINS)[domain_of(np.arange(CLASS_COUNT))]
        # By slot: what picks a row, and the rows of words, of which the first are the commonest.
        self._slots: dict[str, tuple[str | None, np.ndarray]] = {
            "product": ("product", domains[:, 1 : 1 + PRODUCTS].reshape(-1, 1)),
            "part": ("field", rng.permuted(domains[:, 1 + PRODUCTS :], axis=1)),
            "adjective": ("field", adjectives[: 8 * CLASS_COUNT].reshape(CLASS_COUNT, -1)),
            "material": ("field", materials[: 4 * CLASS_COUNT].reshape(CLASS_COUNT, -1)),
            "market": ("theme", np.array(v.THEMES)[:, :1]),
            "aim": ("theme", np.array(v.THEMES)[:, 1:]),
            "verb": (None, np.array([v.VERBS])),
            "component": (None, np.array([self.nouns])),
            "rare_adjective": (None, adjectives[None, ::-1]),
            "rare_material": (None, materials[None, ::-1]),
        }
        self._compile([*v.TITLES, *v.OPENINGS, *v.SENTENCES])

    def write(
        self, field: np.ndarray, theme: np.ndarray, rng: np.random.Generator
    ) -> tuple[pa.Array, pa.Array]:
        """A title and an abstract of about 110 words for each patent."""
        count, titles, openings = len(field), len(v.TITLES), len(v.OPENINGS)
        own = {"field": field, "theme": theme}
        own["product"] = PRODUCTS * field + rng.integers(0, PRODUCTS, count)
        # Each abstract is an opening, and then some of the other sentences in any order.
        others = rng.permuted(np.tile(np.arange(len(v.SENTENCES)), (count, 1)), axis=1)
        chosen = np.c_[rng.integers(0, openings, count), openings + others] + titles
        used = np.arange(chosen.shape[1]) < rng.integers(6, chosen.shape[1] + 1, (count, 1))
        return (
            self._filled(np.arange(count), rng.integers(0, titles, count), own, rng),
            self._filled(np.nonzero(used)[0], chosen[used], own, rng),
        )

    def _compile(self, templates: Sequence[str]) -> None:
        """Each template becomes places in `_pieces`. A slot's place is that of its first word."""
        pieces: list[str] = []
        self._first: dict[str, int] = {}
        tokens = [re.findall(r"\{[^}]+\}|[^{]+", template) for template in templates]
        for token in dict.fromkeys(token for template in tokens for token in template):
            self._first[token] = len(pieces)
            if not token.startswith("{"):
                pieces.append(token)
                continue
            words = self._slot(token)[1].ravel().tolist()
            pieces += map(_with_article, words) if token.startswith("{a ") else words
        self._pieces = pa.array(pieces)
        self._starts = np.cumsum([0, *map(len, tokens)])
        self._tokens = np.array([self._first[token] for template in tokens for token in template])

    def _slot(self, token: str) -> tuple[str | None, np.ndarray]:
        return self._slots[token.strip("{}").removeprefix("a ")]

    def _filled(
        self,
        patent: np.ndarray,
        template: np.ndarray,
        own: dict[str, np.ndarray],
        rng: np.random.Generator,
    ) -> pa.Array:
        """The templates of each patent, filled in and joined."""
        sentence, item = spread(self._starts, template)
        tokens, patent = self._tokens[item], patent[sentence]
        places = tokens.copy()
        for token, first in self._first.items():
            if token.startswith("{"):
                (picker, words), at = self._slot(token), np.flatnonzero(tokens == first)
                rank = (words.shape[1] + 1) ** rng.random(len(at)) - 1  # by Zipf's law
                row = own[picker][patent[at]] if picker else 0
                places[at] += row * words.shape[1] + rank.astype(int)
        joined = pc.binary_join(lists(self._pieces.take(places), np.bincount(patent)), "")
        initial = pc.ascii_upper(pc.utf8_slice_codeunits(joined, 0, 1))
        return text(initial, pc.utf8_replace_slice(joined, 0, 1, ""))


def _with_article(word: str) -> str:
    return f"an {word}" if word[0] in VOWELS else f"a {word}"
