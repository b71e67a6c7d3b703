"""XML that repeats a record, whether inside one document or as many documents end to end.

Each record is cut out by its tags and parsed alone. The parser so never sees a DOCTYPE, and has
no entity to fetch or expand.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.entities import html5
from xml.sax.saxutils import escape

import pyarrow as pa
from lxml import etree

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.streams import Input, Shard, cut_off, record_blocks
from patent_spark.ingestion.matching import all_sources
from patent_spark.sources.common.layout import XmlSource
from patent_spark.sources.common.rows import Block

NAMED_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][\w.-]{0,40});")
# The USPTO's DTDs spell Greek letters the ISO way, as `&agr;`, which HTML's list lacks.
GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
CHARACTERS = {name.rstrip(";"): text for name, text in html5.items()} | {
    f"{spell(name)}gr": spell(chr(ord("\N{GREEK SMALL LETTER ALPHA}") + place))
    for place, name in enumerate(GREEK.split())
    for spell in (str.lower, str.upper)
}
JAPANESE_ENCODING = re.compile(rb"<\?xml[^>]*encoding=.(EUC-JP|Shift_JIS)", re.IGNORECASE)
# Between two documents the USPTO may put a sequence listing, which is no record.
DOCUMENT_END = re.compile(rb"</[\w.:-]+>\s*(?:<!--.*?-->\s*)*\Z", re.DOTALL)


@dataclass(frozen=True)
class XmlReader:
    """One row for each record."""

    input: Input
    source: XmlSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the records."""
        for data, is_last in record_blocks(self.input, shard, self.likely_record_start):
            if is_last:
                self._check_whole(data)
            yield self._block(data if data.isascii() else data.decode(errors="replace").encode())

    def likely_record_start(self, window: bytes) -> int:
        """The last start tag of a record, which is certain: records are cut out by these tags."""
        starts = (f"<{tag}{after}".encode() for tag in self.source.extract for after in "> \r\n")
        latest = 0
        for start in starts:
            latest = max(latest, window.rfind(start, latest))
        return latest

    def _check_whole(self, data: bytes) -> None:
        if envelope := self.source.envelope:
            whole = f"</{envelope}>".encode() in data
        else:
            start = self.likely_record_start(data)
            closed = any(f"</{tag}>".encode() in data[start:] for tag in self.source.extract)
            whole = closed and bool(DOCUMENT_END.search(data[-4096:]))
        if not whole:
            raise cut_off("its last element never closes")

    def _block(self, data: bytes) -> Block:
        parsers = {
            False: etree.XMLParser(resolve_entities=False, no_network=True, collect_ids=False),
            True: etree.HTMLParser(encoding="utf-8", no_network=True),
        }
        rows, texts, broken = [], [], []
        for tag, text in self._records(data):
            try:
                parser = parsers[tag in self.source.sgml]
                record = etree.fromstring(self._without_extras(tag, text), parser)
            except etree.XMLSyntaxError as error:
                if "depth" in str(error).lower():
                    raise UserError(
                        "its XML is nested more than 256 deep. Check that it is the right file."
                    ) from None
                broken.append(("malformed XML", text.decode()))
            else:
                rows.append(self.source.extract[tag](record))
                texts.append(text)
        table = pa.Table.from_pylist(rows, self.source.schema)
        return Block(table, broken, lambda: pa.table({"xml": pa.array(texts, pa.string())}))

    def _records(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        """Each record's tag and text. One that does not close runs up to the next."""
        starts = list(_start_tags(self.source).finditer(data))
        limits = [start.start() for start in starts[1:]] + [len(data)]
        for start, limit in zip(starts, limits, strict=False):
            closing = b"</" + start[1] + b">"
            end = data.rfind(closing, start.end(), limit)
            yield start[1].decode(), data[start.start() : end + len(closing) if end > 0 else limit]

    def _without_extras(self, record: str, text: bytes) -> bytes:
        for tag in self.source.omit.get(record, ()):
            if (end := text.rfind(closing := f"</{tag}>".encode())) < 0:
                continue
            if start := re.search(f"<{tag}[\\s>]".encode(), text):
                text = text[: start.start()] + text[end + len(closing) :]
        return NAMED_ENTITY.sub(_character, text) if b"&" in text else text


def recognise(file: Input, head: bytes) -> XmlReader | None:
    """A reader, if the start of the file has a known record or envelope."""
    if declared := JAPANESE_ENCODING.match(head):
        encoding = "euc_jis_2004" if declared[1].upper() == b"EUC-JP" else "cp932"
        file = replace(file, settings=file.settings.model_copy(update={"encoding": encoding}))
    for source in all_sources():
        if isinstance(source, XmlSource):
            enveloped = source.envelope and f"<{source.envelope}".encode() in head
            if enveloped or _start_tags(source).search(head):
                return XmlReader(file, source)
    return None


def _start_tags(source: XmlSource) -> re.Pattern[bytes]:
    return re.compile(f"<({'|'.join(source.extract)})[\\s>]".encode())


def _character(entity: re.Match[bytes]) -> bytes:
    """An entity that no standard names stays in the text as it was written."""
    return escape(CHARACTERS.get(entity[1].decode(), entity[0].decode())).encode()
