"""A team's servers, all real and all on loopback."""

import os
import shutil
import socket
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from tests.workspace.driving import running, shell, wait_for

HOST = "127.0.0.1"
KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
}


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server((HOST, 0))).getsockname()[1]
            for _ in range(count)
        ]


def listens(port):
    with suppress(OSError), socket.create_connection((HOST, port), 1):
        return True
    return False


@contextmanager
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    binaries = debian[-1] if debian else Path(shutil.which("initdb")).parent
    [port] = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        if user := "setpriv --reuid postgres --regid postgres --clear-groups" * (os.geteuid() == 0):
            shutil.chown(folder, "postgres")
        shell(folder, f"{user} {binaries}/initdb -D data -U team -A trust --no-sync")
        with running(
            folder, f"{user} {binaries}/postgres -D data -h {HOST} -p {port} -k {folder} -F"
        ):
            wait_for(
                lambda: (
                    not shell(
                        folder, f"{binaries}/pg_isready -h {HOST} -p {port}", check=False
                    ).code
                )
            )
            yield f"postgresql+psycopg2://team@{HOST}:{port}/postgres"


@contextmanager
def object_store(folder):
    ports = free_ports(8)
    places = " ".join(
        f"-{part}.port={ports[2 * n]} -{part}.port.grpc={ports[2 * n + 1]}"
        for n, part in enumerate(("s3", "master", "volume", "filer"))
    )
    keys = " ".join(f"{name}={value}" for name, value in KEYS.items())
    quiet = "-master.telemetry=false -s3.port.iceberg=0 -master.volumeSizeLimitMB=64 -volume.max=50"
    folder.mkdir()
    command = (
        f"{keys} weed server -dir=. -ip={HOST} -ip.bind={HOST} -s3 {places} {quiet} > log 2>&1"
    )
    with running(folder, command):
        address = f"http://{HOST}:{ports[0]}"
        wait_for(lambda: listens(ports[0]))
        client = boto3.client(
            "s3",
            endpoint_url=address,
            aws_access_key_id="test",
            aws_secret_access_key="test",
            region_name="us-east-1",
        )

        def ready():
            with suppress(BotoCoreError, ClientError):
                if not client.list_buckets()["Buckets"]:
                    client.create_bucket(Bucket="team")
                return client.put_object(Bucket="team", Key="ready", Body=b"yes")

        wait_for(ready)
        yield address, client
