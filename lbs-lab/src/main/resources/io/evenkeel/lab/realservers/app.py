"""Burns COST_MS of CPU time for each request. While FAULT_FILE exists, it fails each after a fifth of that."""

import os
import time

COST = float(os.environ["COST_MS"]) / 1000
FAULT_FILE = os.environ["FAULT_FILE"]


def application(environ, start_response):
    broken = os.path.exists(FAULT_FILE)
    end = time.thread_time() + (COST / 5 if broken else COST)
    while time.thread_time() < end:
        sum(range(1000))
    start_response("500 Internal Server Error" if broken else "200 OK", [("Content-Length", "0")])
    return []
