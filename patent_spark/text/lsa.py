"""Latent semantic analysis: TF-IDF, projected onto its leading singular vectors.

It is fitted on the user's own patents, needs no download, and is fast on a CPU.
"""

import string
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from safetensors.numpy import load_file, save_file
from scipy import sparse

from patent_spark.platform.arrays import list_items, look_up, unit_length
from patent_spark.text.encoder import describe_encoder

SAMPLE_TEXTS = 40_000
MAX_WORDS = 50_000
MAX_WIDTH = 256
TEXTS_PER_DIMENSION = 8  # later singular vectors of a small sample describe single texts

# Lower-cases ASCII letters and turns digits and punctuation into spaces; other bytes stay.
_SEPARATORS = (string.punctuation + string.digits).encode()
FOLD = bytes.maketrans(
    string.ascii_uppercase.encode() + _SEPARATORS,
    string.ascii_lowercase.encode() + b" " * len(_SEPARATORS),
)


class Encoder:
    """A vocabulary, and one vector a word with its inverse document frequency folded in."""

    def __init__(self, folder: Path) -> None:
        words = (folder / "words.txt").read_text(encoding="utf-8").split("\n")
        self._words = pa.array(words)
        self._vectors = load_file(folder / "vectors.safetensors")["vectors"].astype(np.float32)

    def encode(self, texts: pa.Array) -> np.ndarray:
        rows, words = split_words(texts)
        columns = pc.fill_null(pc.index_in(words, self._words), -1).to_numpy()
        shape = len(texts), len(self._vectors)
        return project(_term_frequencies(rows, columns, shape), self._vectors)


def leading_directions(tfidf: sparse.sparray, width: int, iterations: int) -> np.ndarray:
    """(words, up to `width`): the leading right singular vectors of a (texts, words) matrix."""
    from sklearn.utils.extmath import randomized_svd

    if not (width := min(width, *tfidf.shape)):
        return np.zeros((tfidf.shape[1], 0), np.float32)
    return np.asarray(randomized_svd(tfidf, width, n_iter=iterations, random_state=0)[2].T.copy())


def project(weights: sparse.sparray, directions: np.ndarray) -> np.ndarray:
    """(texts, width) embeddings of (texts, words) weights."""
    return unit_length(weights @ directions)


def fit(texts: pa.Array, width: int | None, folder: Path) -> None:
    """Fit an encoder on a sample of texts, and store it in `folder`."""
    from sklearn.preprocessing import normalize

    rows, words = split_words(texts)
    index: defaultdict[str, int] = defaultdict(lambda: len(index))
    columns = look_up(words, lambda word: index[word] if word else -1)
    index["the"]  # a sample with no word at all still gives a vocabulary
    counts = _term_frequencies(rows, columns, (len(texts), len(index))).tocsr()
    documents = np.bincount(counts.indices, minlength=len(index))
    kept = np.argsort(-documents, kind="stable")[: np.clip((documents > 1).sum(), 1, MAX_WORDS)]
    idf = (np.log((1 + len(texts)) / (1 + documents[kept])) + 1).astype(np.float32)
    tfidf = normalize(counts[:, kept] @ sparse.diags_array(idf))
    width = width or min(MAX_WIDTH, max(2, len(texts) // TEXTS_PER_DIMENSION))
    vectors = (leading_directions(tfidf, width, iterations=4) * idf[:, None]).astype(np.float16)
    vocabulary = np.array(list(index), object)[kept]
    (folder / "words.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    save_file({"vectors": vectors}, folder / "vectors.safetensors")
    describe_encoder(folder, "lsa", vectors.shape[1])


def split_words(texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The row of every word, and the words."""
    texts = pa.concat_arrays([texts])  # a slice would bring all the bytes of its parent
    validity, offsets, data = texts.buffers()
    buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(FOLD))]
    folded = pa.Array.from_buffers(texts.type, len(texts), buffers)
    return list_items(pc.ascii_split_whitespace(folded))


def _term_frequencies(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csc_array:
    """1 + log(count), leaving out words whose column is -1.

    It is stored by word, so that a product reads each word's vector once.
    """
    known = columns >= 0
    # NumPy's vectorised sort merges repeats several times faster than SciPy's sum_duplicates.
    cells, counts = np.unique(columns[known] * np.int64(shape[0]) + rows[known], return_counts=True)
    word, row = np.divmod(cells, max(shape[0], 1))
    starts = np.cumsum(np.bincount(word + 1, minlength=shape[1] + 1))
    return sparse.csc_array((1 + np.log(counts, dtype=np.float32), row, starts), shape=shape)
