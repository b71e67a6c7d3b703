"""Dependency parses by spaCy's English model and by GiNZA, with only the parts that parse."""

import importlib
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

from patent_spark.text import english_model, japanese

MODELS = {"en": english_model.NAME, "ja": "ja_ginza"}
UNUSED = ("tagger", "morphologizer", "senter", "attribute_ruler", "lemmatizer", "ner")
UNUSED_BY_GINZA = ("compound_splitter", "bunsetu_recognizer")
BATCH_TOKENS = 1_500  # larger batches leave the processor's cache
_loading = threading.Lock()


def model_versions() -> list[str]:
    """What a parse depends on besides the text."""
    return [english_model.RELEASE, *map(version, ("spacy", "ja-ginza", "sudachidict-core"))]


def parse(texts: Iterable[str], language: str) -> Iterator[Any]:
    """A spaCy `Doc` for each text, with the same heads and relations as the whole pipeline's."""
    with _loading:
        pipeline = _pipeline(language)
    batch, tokens = [], 0
    for text in texts:
        batch.append(pipeline.make_doc(text) if language == "en" else _japanese_doc(pipeline, text))
        if (tokens := tokens + len(batch[-1])) > BATCH_TOKENS:
            yield from _parsed(pipeline, batch)
            batch, tokens = [], 0
    yield from _parsed(pipeline, batch)


def _parsed(pipeline: Any, docs: list[Any]) -> list[Any]:
    return list(pipeline.pipe(docs, batch_size=max(len(docs), 1)))


def _japanese_doc(pipeline: Any, text: str) -> Any:
    """The parser reads only the words' spelling, and the rest costs more than the parse."""
    from spacy.tokens import Doc

    words = [word for unit in japanese.morphemes(text) if (word := unit.surface()).strip()]
    return Doc(pipeline.vocab, words=words)


@cache
def _pipeline(language: str) -> Any:
    if language == "en":
        english_model.require_english_model()
    spacy = _spacy_without_torch()
    pipeline = spacy.load(MODELS[language], exclude=UNUSED + UNUSED_BY_GINZA)
    # NumPy's matrix product uses the widest vector units; spaCy's own does not.
    operations = importlib.import_module("thinc.api").NumpyOps(use_blis=False)
    for layer in pipeline.get_pipe("tok2vec").model.walk():
        layer.ops = operations
    return pipeline


def _spacy_without_torch() -> Any:
    """spaCy imports torch if it can, which takes seconds and is of no use to these models."""
    if "torch" in sys.modules:
        return importlib.import_module("spacy")
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("spacy")
    finally:
        del sys.modules["torch"]
