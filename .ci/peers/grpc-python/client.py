"""A stock gRPC client. For each line "SERVICE TIMEOUT_MS [X-KEY]" it makes one call, and prints "ok BACKEND" or "failed REASON"."""

import functools
import os
import sys

import grpc
import grpc.experimental


@functools.cache
def method(service):
    credentials = grpc.experimental.insecure_channel_credentials()
    if "WITHOUT_XDS_CREDENTIALS" not in os.environ:
        credentials = grpc.xds_channel_credentials(credentials)
    return grpc.secure_channel(f"xds:///{service}", credentials).unary_unary("/evenkeel.lab.Backend/Identify")


for line in sys.stdin:
    service, millis, *keys = line.split()
    try:
        answer = method(service)(b"", timeout=int(millis) / 1000, metadata=[("x-key", key) for key in keys])
        print("ok", answer.decode(), flush=True)
    except grpc.RpcError as error:
        print("failed", error.code().name, repr(error.details()), flush=True)
