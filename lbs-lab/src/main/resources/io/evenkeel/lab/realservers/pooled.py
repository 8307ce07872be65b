"""Holds its thread for COST_MS for each request, as a call to a database would, and uses next to no CPU."""

import os
import time

COST = float(os.environ["COST_MS"]) / 1000


def application(environ, start_response):
    time.sleep(COST)
    start_response("200 OK", [("Content-Length", "0")])
    return []
