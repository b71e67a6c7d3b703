"""Who is answered, what is refused, and what is left behind."""

import socket
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

from patent_spark.explorer import replies
from patent_spark.platform.lock import locked
from tests.explorer.helpers import PATENT, serving
from tests.support import command

TOKEN = "0123456789abcdef0123"
ODD_TEXTS = ["'", '" OR 1 --', "\\'", "NEAR(a b) *", "\0", "%", "²", "\U0001f4a1", "9" * 40, "-"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("other.test", 400), ("127.0.0.1.other.test", 400)],
)
def test_without_a_token_only_local_names_are_answered(empty, host, status):
    assert empty.url.startswith("http://127.0.0.1:")
    assert empty.http.get("/api", headers={"host": host}).status_code == status


def test_another_address_needs_a_long_enough_token(workspace, monkeypatch, capsys):
    for token in ("", "guessable"):
        monkeypatch.setenv("PATENT_SPARK_TOKEN", token)
        assert command("serve", "--port=0", workspace=workspace, serve__host="0.0.0.0") == 1
        said = capsys.readouterr().err
        assert "PATENT_SPARK_TOKEN" in said and "guessable" not in said


def test_a_port_in_use_is_named(workspace, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert command("serve", f"--port={taken.getsockname()[1]}", workspace=workspace) == 1
    assert "Give another --port" in capsys.readouterr().err


def test_with_a_token_nothing_is_answered_without_it(workspace, tmp_path):
    with serving(workspace.root, tmp_path, PATENT_SPARK_TOKEN=TOKEN) as server:
        for address in ("/", "/api", "/api/openapi.json", "/static/explorer.css"):
            for wrong in ("", "Bearer wrong", "Basic !", f"Bearer {TOKEN}0"):
                refused = server.http.get(address, headers={"authorization": wrong})
                assert refused.status_code == 401
                assert refused.headers["www-authenticate"].startswith("Basic")
            bearer = {"authorization": f"Bearer {TOKEN}", "host": "patents.test"}
            assert server.http.get(address, headers=bearer).status_code == 200
            assert server.http.get(address, auth=("anyone", TOKEN)).status_code == 200
    assert TOKEN not in server.log.read_text()
    assert not workspace.root.exists()


@pytest.mark.parametrize("address", ["/api/draft", "/api/shortlist"])
def test_too_much_is_refused_before_any_of_it_is_sent(server, address):
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", address, headers={"content-length": "1100000"})
        reply = connection.getresponse()
        assert (reply.status, b"at most 1 MB" in reply.read()) == (413, True)


def test_bad_requests_get_a_cause_and_a_remedy(server):
    def upload(content):
        return server.http.post("/api/shortlist", files={"file": ("ours.csv", content)})

    get, post = server.http.get, server.http.post
    for reply, status, words in [
        (get("/api/nothing"), 404, "Check the address"),
        (get("/api/patents/123"), 404, "Check the number"),
        (get("/api/shortlist?sort=title"), 422, "'p_1y'"),
        (get("/api/shortlist?min_percentile=nan"), 422, "min_percentile"),
        (get("/api/shortlist?upload=lost"), 404, "Upload the file again"),
        (get("/api/shortlist.pdf"), 422, "'xlsx'"),
        (get("/api/groups?a_firm=x"), 422, "score=patentability"),
        (get("/api/firms?model='"), 422, "m01"),
        (get(f"/api/search?q={'a' * 301}"), 422, "300 characters"),
        (post("/api/draft", json={"title": " "}), 422, "Give a title"),
        (post("/api/draft", json={"title": "a" * 1001}), 422, "1000 characters"),
        (
            post("/api/draft", content=b"{", headers={"content-type": "application/json"}),
            422,
            "JSON",
        ),
        (post("/api/draft", content=iter([b"{}"])), 411, "Content-Length"),
        (post("/api/draft", json={}, headers={"origin": "http://other.test"}), 403, "own form"),
        (post("/api/firms"), 405, "openapi"),
        (upload(b"\xff\x00\xfe"), 422, "ours.csv: "),
        (upload(b"colour\nred\n"), 422, "Add such a header"),
        (upload(f"{PATENT}\n" * 301), 422, "an upload can have 300"),
    ]:
        problem = replies.Problem.model_validate_json(reply.content)
        assert (reply.status_code, words in problem.detail) == (status, True), problem


@pytest.mark.parametrize("text", ODD_TEXTS)
def test_odd_text_is_never_read_as_a_query(server, text):
    assert server.http.get("/search", params={"q": text}).status_code == 200
    assert server.json("/shortlist", owner=text, words=text)["count"] == 0
    assert server.json("/groups", score="patentability", a_firm=text)["groups"][0]["count"] == 0
    assert server.http.get("/examiners", params={"name": text}).status_code == 200
    for kind in ("patents", "applications"):
        escaped = "".join(f"%{byte:02x}" for byte in text.encode())
        assert server.http.get(f"/{kind}/{escaped}").status_code == 404


def test_a_download_stops_at_the_stated_number_of_rows(server):
    rows = server.http.get("/api/shortlist.csv").text
    assert rows.count("Probabilities of a recorded") == rows.count("(simulated data)") == 300


def test_drafts_and_uploads_leave_no_trace_and_need_no_lock(server, explored):
    def files(folder):
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}

    secret = "Zymurgical"
    with locked(explored):
        before = files(explored.root)
        draft = server.http.post("/draft", data={"title": secret, "abstract": f"A {secret} valve."})
        refused = server.http.post("/api/draft", json={"title": secret * 200})
        upload = server.http.post(
            "/api/shortlist", files={"file": ("a.csv", f"abstract\n{secret}")}
        )
        assert files(explored.root) == before
    assert [reply.status_code for reply in (draft, refused, upload)] == [200, 422, 200]
    assert draft.headers["cache-control"] == "no-store"
    assert secret not in refused.text
    assert not [path for path in files(server.scratch) if secret.encode() in path.read_bytes()]
    assert server.log.read_text().splitlines()[1:] == []


def test_a_worker_that_was_killed_is_replaced(server):
    assert server.http.get("/shortlist.csv?cpc=H").status_code == 200
    (worker,) = (
        c for c in psutil.Process(server.pid).children() if "spawn_main" in str(c.cmdline())
    )
    worker.kill()
    assert "Try again" in server.http.get("/shortlist.csv?cpc=H").text
    assert server.http.get("/shortlist.csv?cpc=H").status_code == 200
