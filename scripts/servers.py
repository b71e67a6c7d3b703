"""Starts servers for the length of a `with` block."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

BIN = Path(sys.executable).parent
BUCKET = "patents"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(
    command: Sequence[object],
    folder: Path,
    address: tuple[str, int],
    environment: Mapping[str, str],
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs in `folder`, logs there, and is ready once `address` answers."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log.txt").open("a") as log:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 120
        while not _answers(address):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{(folder / 'log.txt').read_text()[-2000:]}")
            time.sleep(0.3)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def s3_and_mlflow(folder: Path, host: str) -> Iterator[dict[str, str]]:
    """SeaweedFS, and an MLflow server with its artifacts there. Yields a client's variables."""
    ports = {
        f"-{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    mlflow_port = free_port()
    client = {
        "AWS_ENDPOINT_URL": f"http://{host}:{ports['-s3.port']}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "trial",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_EC2_METADATA_DISABLED": "true",
        "MLFLOW_TRACKING_URI": f"http://{host}:{mlflow_port}",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    keys = {"accessKey": client["AWS_ACCESS_KEY_ID"], "secretKey": client["AWS_SECRET_ACCESS_KEY"]}
    identity = {
        "name": "trial",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    weed = [
        "weed",
        "server",
        "-dir=.",
        "-s3",
        f"-ip={host}",
        f"-ip.bind={host}",
        "-master.telemetry=false",
    ]
    weed += [
        f"-s3.config={folder / 's3.json'}",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=256",
        "-volume.max=100",
    ]
    weed += [f"{option}={port}" for option, port in ports.items()]
    mlflow = [BIN / "mlflow", "server", f"--host={host}", f"--port={mlflow_port}", "--workers=1"]
    mlflow += [
        f"--allowed-hosts={host}:{mlflow_port}",
        "--backend-store-uri=sqlite:///mlflow.db",
        f"--artifacts-destination=s3://{BUCKET}/mlflow",
    ]
    environment = os.environ | client | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        server(weed, folder / "s3", (host, ports["-s3.port"]), environment),
        server(mlflow, folder / "mlflow", (host, mlflow_port), environment),
    ):
        make_bucket = f"import boto3; boto3.client('s3').create_bucket(Bucket={BUCKET!r})"
        subprocess.run([sys.executable, "-c", make_bucket], env=environment, check=True)
        yield client


def _answers(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
