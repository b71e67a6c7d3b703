"""The same rows, however they were saved."""

import csv
import gzip
import io
import json
import zipfile
from datetime import date

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.errors import UserError
from patent_spark.ingestion import sharding
from patent_spark.ingestion.formats import avro, streams
from patent_spark.ingestion.reading import read_all
from patent_spark.ingestion.recognition import recognise
from patent_spark.settings.ingest import IngestSettings
from tests.ingest.helpers import InProcess, assignment_xml, picked, write, xml_record

HEADER = ["patent_id", "grant_date", "title", "application_id"]
ROWS = [
    ["7650331", "2010-01-19", 'a 5" disk', "09871244"],
    ["8000001", "2011-08-16", "ends in a backslash\\", "12000001"],
    ["8000002", "2011-08-16", "two\nlines; #1, café", "12000002"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [(number, date.fromisoformat(day), *rest) for number, day, *rest in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parquet(records, **options):
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), content, **options)
    return content.getvalue()


def avro_file(records, **options):
    fields = [{"name": name, "type": ["null", "string"]} for name in records[0]]
    content = io.BytesIO()
    fastavro.writer(content, {"type": "record", "name": "r", "fields": fields}, records, **options)
    return content.getvalue()


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the next sheet"])
    sheet = book.create_sheet("Patents")
    for row in [["Our portfolio"], [], HEADER]:
        sheet.append(row)
    for number, day, title, application in EXPECTED:
        sheet.append([int(number), day, title, int(application)])
    book.save(content)
    return content.getvalue()


PLAIN = delimited([HEADER, *ROWS])
RESAVED = [
    [f"{number}.0", f"{day:%m/%d/%Y}", title, application.lstrip("0")]
    for number, day, title, application in EXPECTED
]
FILES = {
    "plain": PLAIN,
    "tabs and quotes": delimited([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "semicolons": delimited([HEADER, *ROWS], delimiter=";"),
    "byte-order mark": b"\xef\xbb\xbf" + PLAIN,
    "CRLF": PLAIN.replace(b"\n", b"\r\n"),
    "no last line break": PLAIN.rstrip(),
    "other order, extra column": delimited([["x", *row[::-1]] for row in [HEADER, *ROWS]]),
    "other headers": delimited([[" Patent #", "Issue Date", "TITLE", "Serial No."], *ROWS]),
    "title and empty rows": delimited([["Ours, 2024"], [], HEADER, [""] * 4, *ROWS, [], [""] * 4]),
    "resaved by a spreadsheet": delimited([HEADER, *RESAVED]),
    "gzip": gzip.compress(PLAIN),
    "zip": zipped(patents=PLAIN, README="Hello"),
    "JSON Lines": json_lines(RECORDS),
    "JSON Lines of mixed types": json_lines([RECORDS[0] | {"patent_id": 7650331}, *RECORDS[1:]]),
    "gzipped JSON Lines": gzip.compress(json_lines(RECORDS)),
    "Parquet": parquet(RECORDS),
    "Avro": avro_file(RECORDS, codec="deflate"),
    "Excel": workbook(),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_patents(ingest, tmp_path, form):
    (path := tmp_path / "no_ending").write_bytes(FILES[form])
    result = ingest(path)
    assert picked(result.patents, *HEADER) == EXPECTED
    assert result.rejects == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_then_read(ingest, tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes(PLAIN.decode().encode(encoding))
    with pytest.raises(UserError, match=r"a\.csv: .*ingest\.encoding"):
        ingest(path)
    assert picked(ingest(path, encoding=encoding).patents, *HEADER) == EXPECTED


def test_the_encoding_is_that_of_the_files_that_are_named(ingest, tmp_path):
    write(tmp_path / "in/g_patent.csv", "patent_id,patent_date,patent_title", "1,2010-01-19,café")
    (own := tmp_path / "in/own.csv").write_bytes(PLAIN.decode().encode("cp1252"))
    titles = picked(ingest(own.parent, own, encoding="cp1252").patents, "title")
    assert titles == ["café", *(row[2] for row in ROWS)]


def test_a_stray_byte_in_an_official_file_loses_no_row(ingest, tmp_path):
    (path := tmp_path / "a.tsv").write_bytes(
        b"patent_id\tpatent_date\tpatent_title\n1\t20100119\t\xe9\n"
    )
    assert picked(ingest(path).patents, "title") == ["\N{REPLACEMENT CHARACTER}"]


def reader_of(path):
    (reader,) = recognise(path, True, IngestSettings()).readers
    return reader


def rows_of(reader, shard):
    blocks = list(reader.blocks(shard))
    assert not any(block.broken for block in blocks)
    return [row for block in blocks for row in block.table.to_pylist()]


def staged_titles(path, block_bytes, window_bytes):
    """The title of each patent, after the file was read in small ranges and blocks."""
    facts = path.parent / "workspace" / "facts"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_BYTES", block_bytes)
        patch.setattr(sharding, "WINDOW_BYTES", window_bytes)
        (reading,) = read_all(InProcess(), [reader_of(path)], facts / "1")
    assert reading.tally.kept == reading.tally.read
    patents = pa.concat_tables(pq.read_table(facts / run.path) for run in reading.runs)
    return patents.sort_by("key")["title"].to_pylist()


# Lines that look like rows, and quotes that upset the count of them, among other text.
PIECES = [*'ab ,;\t"\\#\né', "\n9,2010-01-19,a,1\n9,2010-01-19,b,1\n9,2010-01-19,c,1\n"]


@given(
    titles=st.lists(st.lists(st.sampled_from(PIECES), max_size=12), min_size=1, max_size=40),
    separator=st.sampled_from(",,;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    sizes=st.tuples(st.integers(20, 400), st.integers(20, 400)),
    packed=st.booleans(),
)
def test_delimited_text_is_read_as_written_wherever_it_is_cut(
    tmp_path_factory, titles, separator, quoting, line_end, sizes, packed
):
    titles = ['5" disk', *(f"<{''.join(pieces)}>" for pieces in titles)]
    rows = [[str(n + 1), "2010-01-19", title, "1"] for n, title in enumerate(titles)]
    text = delimited([HEADER, *rows], delimiter=separator, quoting=quoting, lineterminator=line_end)
    text = text.replace(b'"5"" disk"', b'5" disk', 1)
    path = tmp_path_factory.mktemp("cut") / "a.csv"
    path.write_bytes(zipped(a=text) if packed else text)
    assert staged_titles(path, *sizes) == titles


def test_a_cut_inside_quotes_is_noticed_and_the_file_read_whole(tmp_path, capsys):
    titles = ["\n".join(["Rows:", *["9,2010-01-19,Box,1"] * 99, "End"]), "Lid"]
    rows = [[n + 1, "2010-01-19", title, 1] for n, title in enumerate(titles)]
    (path := tmp_path / "a.csv").write_bytes(delimited([HEADER, *rows]))
    assert staged_titles(path, 300, 100) == titles
    assert "Reading again" in capsys.readouterr().err


def test_inch_marks_and_quoted_line_breaks_cost_no_second_reading(tmp_path, capsys):
    titles = ['5" disk' if n % 7 == 0 else '"two\nlines"' for n in range(1, 200)]
    lines = [f"{n},2010-01-19,{title},1" for n, title in enumerate(titles, 1)]
    found = staged_titles(write(tmp_path / "a.csv", ",".join(HEADER), *lines), 300, 300)
    assert found == [t if t[0] == "5" else "two\nlines" for t in titles]
    assert "Reading again" not in capsys.readouterr().err


@pytest.mark.parametrize("form", ["text", "zipped text", "JSON Lines", "Parquet", "Avro", "XML"])
def test_two_shards_divide_one_file_evenly(tmp_path, monkeypatch, form):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2_000)
    monkeypatch.setattr(avro, "STORED_BYTES", 2_000)
    monkeypatch.setattr(sharding, "WINDOW_BYTES", 2_000)
    records = [RECORDS[0] | {"patent_id": str(n)} for n in range(6000)]
    path = tmp_path / "large"
    if form == "XML":
        assignment_xml(path, *(xml_record(n, 1) for n in range(6000)))
    else:
        text = delimited([HEADER, *(r.values() for r in records)])
        files = {
            "text": text,
            "zipped text": zipped(a=text),
            "JSON Lines": json_lines(records),
            "Parquet": parquet(records, row_group_size=500),
            "Avro": avro_file(records, sync_interval=500),
        }
        path.write_bytes(files[form])
    reader, content, halves = reader_of(path), path.read_bytes(), []
    for shard in sharding.shards_of(reader, sharding.unpacked_bytes(reader) / 2):
        if form not in ("zipped text", "Parquet"):
            # What lies outside a range, but for the header, makes no difference to its rows.
            own = content[:1000].ljust(shard.start, b"\0") if shard.start else b""
            path.write_bytes((own + content[shard.start : shard.stop]).ljust(len(content), b"\0"))
        halves.append(rows_of(reader, shard))
    first, second = halves
    numbers = picked(first + second, "frame_no" if form == "XML" else "patent_id")
    assert sorted(map(int, numbers)) == list(range(6000))
    assert 2400 < len(first) < 3600


@pytest.mark.parametrize("form", FILES)
def test_a_file_cut_off_stops_the_job(ingest, tmp_path, form):
    data = FILES[form]
    end = data.find(b"lines") if b"lines" in data and form != "Parquet" else len(data) - 25
    (path := tmp_path / "cut").write_bytes(data[:end])
    with pytest.raises(UserError, match=r"cut.*: .*cut off"):
        ingest(path)
