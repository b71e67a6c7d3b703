"""URIs, sources in a remote store, and the credentials of S3."""

import json
import os
import subprocess
import sys

import pytest

from patent_spark.errors import UserError
from patent_spark.ingestion.intake import take_in
from patent_spark.ingestion.ledger import Ledger
from patent_spark.platform.lock import locked
from patent_spark.platform.storage import location, spark_uri
from patent_spark.platform.visibility import NotVisibleError
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.ingest import IngestSettings
from tests.ingest.helpers import InProcess, write

HEADER = "patent_id,patent_date,patent_title"


def ingest(workspace, path, tasks):
    return take_in(workspace, Ledger.load(workspace), [path], IngestSettings(), tasks)


@pytest.mark.parametrize(
    "uri", ["s3a://bucket/a", "s3a://bucket/me@work", "hdfs://namenode:8020/a", "ftp://host/a"]
)
def test_a_path_keeps_its_whole_name(uri):
    assert spark_uri(location(uri) / "b") == f"{uri}/b"


@pytest.mark.parametrize(
    ("where", "source", "message"),
    [
        ("s3a://key:se/cret@bucket/a", "", "must not hold credentials"),
        ("w", "s3a://key:secret@bucket/a", "must not hold credentials"),
        ("w", "https://host/a.zip?token=secret", "must not hold credentials"),
        ("ftp://host/a", "", "`deltalake` reads no tables there"),
        ("w", "gs://bucket/a", "gs:// cannot be opened.*gcsfs"),
        ("w", "nowhere://a", "nowhere:// cannot be opened"),
    ],
)
def test_a_uri_that_cannot_work_is_refused_without_quoting_it(where, source, message):
    with pytest.raises(UserError, match=message) as refusal:
        Workspace(where, [source])
    assert "cret" not in str(refusal.value)


def test_remote_sources_are_read_once_and_known_again_by_their_content(workspace, tmp_path):
    inbox = location(f"memory://{tmp_path.name}")
    for number, name in enumerate(["a.csv", "2020/b.csv", ".trash/c.csv"], 1):
        write(inbox / name, HEADER, f"{number},2010-01-19,Box")
    first = ingest(workspace, inbox, InProcess())
    assert [reading.label for reading in first.readings] == [
        f"{inbox}/2020/b.csv",
        f"{inbox}/a.csv",
    ]
    local = write(tmp_path / "copy.csv", HEADER, "1,2010-01-19,Box")
    assert ingest(workspace, local, InProcess()).unchanged == 1


def test_a_source_that_tasks_cannot_see_leaves_no_workspace(workspace, tmp_path):
    source = write(tmp_path / "a.csv", HEADER, "1,2010-01-19,Box")

    class ElsewhereTasks(InProcess):
        def map(self, work, items):
            if items:
                source.unlink()
            return super().map(work, items)

    with pytest.raises(NotVisibleError, match=r"cannot see the source .*a\.csv"), locked(workspace):
        ingest(workspace, source, ElsewhereTasks())
    assert not workspace.root.exists()


def test_a_profile_reaches_deltalake_and_the_executors_and_its_keys_stay_out_of_hadoop(tmp_path):
    profile = ["[profile ours]", "region=eu-west-1", "endpoint_url=http://127.0.0.1:1"]
    write(tmp_path / ".aws/config", *profile, "aws_access_key_id=id", "aws_secret_access_key=hush")
    script = """
import json
from patent_spark.platform import s3
print(json.dumps([s3.deltalake_options(), s3.executor_environment(), s3.hadoop_settings()]))
"""
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.environ["PYTHONPATH"]}
    environment |= {"AWS_PROFILE": "ours", "AWS_EC2_METADATA_DISABLED": "true"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    deltalake, executors, hadoop = json.loads(output)
    names = ("AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL")
    for variables in (deltalake, executors):
        assert [variables[name] for name in names] == ["hush", "eu-west-1", "http://127.0.0.1:1"]
    assert "AWS_PROFILE" not in executors
    assert hadoop["fs.s3a.endpoint"] == "http://127.0.0.1:1" and "hush" not in str(hadoop)
