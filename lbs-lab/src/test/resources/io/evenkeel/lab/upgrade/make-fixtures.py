#!/usr/bin/env python3
"""Has a released build write a data folder, an etcd store and a backup, and records what it answers about them.

    make-fixtures.py LAUNCHER FOLDER

FOLDER is named for the release, and is never made again: StoredByReleaseIT opens it with every later build.
"""
import contextlib
import json
import pathlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request

# No cluster is watched, so the service with ORCA has no endpoint to dial.
EVERY_KEY = """
kubernetes: {namespace: shop, service: basket, port: grpc}
strategy: {pid: 30, round_robin: 70}
metrics: [cpu, gpu, utilization, inflight]
orca: {inflight: calls, inflight_scale: 1000, gpu: card}
interval: 1500ms
expire_after: 10m
slow_start: 18s
subset: 20
picker: p2c
zone_affinity: true
datacenters: {local: {local: 79.5, west: 20.5}, west: {west: 100}}
cluster:
  protocol: http2
  connect_timeout: 1s
  timeout: 2s
  idle_timeout: 3s
  tls: {server_name: basket.internal, ca_file: /ca, cert_file: /cert, key_file: /key, grpc_provider: mesh}
  retries: {attempts: 2, on: [cancelled, reset, 5xx]}
  circuit_breakers: {max_connections: 1, max_pending_requests: 2, max_requests: 3, max_retries: 4}
  outlier_detection:
    {enabled: false, interval: 4s, ejection_time: 5s, max_ejection_percent: 6, consecutive_failures: 7, failure_percent: 8}
"""
LISTED = """
strategy: static
interval: 200ms
endpoints:
  - {address: 127.0.0.1:1, zone: zürich, weight: 2.5, labels: {shard: "3"}}
  - {address: "[::1]:2", zone: b}
  - {address: 127.0.0.1:3, zone: b}
"""
FILES = {
    "every-key": EVERY_KEY,
    "listed": LISTED,
    "learned": "interval: 200ms\nexpire_after: 1h\nslow_start: 0s\n",
    "edited": "subset: 1\n",
    "refused": "subset: 5\n",
    "deleted": "picker: p2c\n",
}
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def call(address, path, method="GET", body=None):
    data = None if body is None else json.dumps(body).encode()
    with HTTP.open(urllib.request.Request(f"http://{address}{path}", data, method=method), timeout=30) as answer:
        return answer.read()


def wait(condition):
    for _ in range(1200):
        with contextlib.suppress(OSError):
            if condition():
                return
        time.sleep(0.1)
    sys.exit("gave up waiting")


@contextlib.contextmanager
def running(command, folder):
    process = subprocess.Popen(command, cwd=folder)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def fill(launcher, folder, store, name, out):
    """Uses `serve` as operators do. Writes NAME-answers.json, and returns a backup."""
    http = free_address()
    files = folder / f"{name}-services"
    files.mkdir()

    def get(path):
        return json.loads(call(http, path))

    def edit(service, text, done):
        (files / f"{service}.yaml").write_text(text, "utf-8")
        wait(lambda: done(get(f"/v1/config/{service}")))

    def weights(service):
        return [endpoint["weight"] for endpoint in get(f"/v1/services/{service}")["endpoints"]]

    def learn():
        reports = [{"service": "learned", "address": f"127.0.0.1:{port}", "hostname": f"host-{port}", "zone": "a",
                    "cpu": cpu, "rps": 1000} for port, cpu in [(1, 0.8), (2, 0.6), (3, 0.4)]]
        call(http, "/v1/reports", "POST", reports)
        return min(weights("learned")) < 7000

    serve = [launcher, "serve", *store, f"--config={files.name}", "--tombstone-time=3650d", "--backups-kept=0",
             "--name=worker", f"--http={http}", "--xds=127.0.0.1:0", "--reports=127.0.0.1:0", "--no-kubernetes"]
    with running(serve, folder):
        wait(lambda: call(http, "/readyz"))
        for service, text in FILES.items():
            edit(service, text, lambda config: config["revision"] == 1)
        edit("edited", "subset: 2\n", lambda config: config["revision"] == 2)
        call(http, "/v1/config/edited/rollback?revision=1", "POST")
        edit("refused", "subset: many\n", lambda config: config["error"])
        (files / "deleted.yaml").unlink()
        wait(lambda: get("/v1/config/deleted")["tombstoned_until"])
        (folder / "pushed.yaml").write_text("zone_affinity: true\n")
        subprocess.run([launcher, "config", "push", "pushed.yaml", f"--http={http}"], cwd=folder, check=True)
        wait(lambda: len(weights("listed")) == 3)
        call(http, "/v1/services/listed/drains/127.0.0.1:3", "PUT")
        wait(lambda: 0 in weights("listed"))
        wait(learn)
        # The last reports still have their round to come.
        time.sleep(5)

        paths = ["/v1/config", "/v1/services/listed", "/v1/services/learned"]
        paths += [f"/v1/config/{service}{part}" for service in [*FILES, "pushed"] for part in ["", "/history"]]
        lines = [f"{json.dumps(path)}: {json.dumps(get(path))}" for path in paths]
        (out / f"{name}-answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        return call(http, "/v1/config-backup")


def main(launcher, out):
    out.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        (out / "backup.jsonl").write_bytes(fill(launcher, folder, ["--data=data"], "data", out))
        shutil.make_archive(str(out / "data"), "zip", folder / "data")

        client, peer = free_address(), f"http://{free_address()}"
        etcd = ["etcd", "--data-dir=etcd", f"--listen-client-urls=http://{client}",
                f"--advertise-client-urls=http://{client}", f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
        with running(etcd, folder):
            fill(launcher, folder, [f"--store=etcd://{client}"], "etcd", out)
            every = json.loads(call(client, "/v3/kv/range", "POST", {"key": "AA==", "range_end": "AA=="}))["kvs"]
            # Each line is the body of a request to /v3/kv/put. A key with a lease would have gone with its process.
            (out / "etcd.jsonl").write_text("".join(
                json.dumps({"key": pair["key"], "value": pair.get("value", "")}) + "\n"
                for pair in every if "lease" not in pair))


if __name__ == "__main__":
    main(str(pathlib.Path(sys.argv[1]).resolve()), pathlib.Path(sys.argv[2]).resolve())
