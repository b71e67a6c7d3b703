"""Starts servers on loopback for the length of a `with` block."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

BIN = Path(sys.executable).parent
HOST = "127.0.0.1"
BUCKET = "patents"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def server(
    command: Sequence[object], folder: Path, port: int, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs in `folder`, logs there, and is ready once `port` answers."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log.txt").open("w") as log:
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
        while not _answers(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{(folder / 'log.txt').read_text()[-2000:]}")
            time.sleep(0.3)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def s3_and_mlflow(folder: Path) -> Iterator[dict[str, str]]:
    """SeaweedFS, and an MLflow server with its artifacts there. Yields a client's variables."""
    if not shutil.which("weed"):
        sys.exit("Missing SeaweedFS's `weed`: `conda install -c conda-forge seaweedfs`.")
    ports = {
        f"-{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    mlflow_port = free_port()
    client = {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{ports['-s3.port']}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "trial",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_EC2_METADATA_DISABLED": "true",
        "MLFLOW_TRACKING_URI": f"http://{HOST}:{mlflow_port}",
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
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        "-master.telemetry=false",
    ]
    weed += [
        f"-s3.config={folder / 's3.json'}",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=256",
        "-volume.max=100",
    ]
    weed += [f"{option}={port}" for option, port in ports.items()]
    mlflow = [BIN / "mlflow", "server", f"--host={HOST}", f"--port={mlflow_port}", "--workers=1"]
    mlflow += [
        "--backend-store-uri=sqlite:///mlflow.db",
        f"--artifacts-destination=s3://{BUCKET}/mlflow",
    ]
    environment = os.environ | client | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        server(weed, folder / "s3", ports["-s3.port"], environment),
        server(mlflow, folder / "mlflow", mlflow_port, environment),
    ):
        make_bucket = f"import boto3; boto3.client('s3').create_bucket(Bucket={BUCKET!r})"
        subprocess.run([sys.executable, "-c", make_bucket], env=environment, check=True)
        yield client


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
