"""A stock gRPC client. For each service name read, it makes one call and prints "ok BACKEND" or "failed REASON"."""

import functools
import sys

import grpc


@functools.cache
def method(service):
    return grpc.insecure_channel(f"xds:///{service}").unary_unary("/evenkeel.lab.Backend/Identify")


for line in sys.stdin:
    try:
        print("ok", method(line.strip())(b"", timeout=30).decode(), flush=True)
    except grpc.RpcError as error:
        print("failed", error.code().name, repr(error.details()), flush=True)
