"""Load from a second process, by wrk."""

import json
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

SCRIPT = Path(__file__).with_name("requests.lua")


def rate(url, secret, requests, *, connections, seconds, may_repeat=True):
    """Requests answered each second. `requests` holds (method, path, body or None[, key])."""
    with NamedTemporaryFile("w", encoding="utf-8") as listing:
        listing.writelines(
            f"{verb} {path} {key[0] if key else secret or '-'} {json.dumps(body) if body else ''}\n"
            for verb, path, body, *key in requests
        )
        listing.flush()
        load = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s"]
        run = subprocess.run(
            ["wrk", *load, "-s", SCRIPT, url, "--", listing.name], capture_output=True, check=True
        )
    totals = json.loads(run.stdout.splitlines()[-1])
    if totals["failures"]:
        raise RuntimeError(f"{totals['failures']} requests to {requests[0][1]} failed")
    if totals["requests"] > len(requests) and not may_repeat:
        raise RuntimeError(f"Ran out of distinct requests to {requests[0][1]}; a repeat would not be a write")
    if not totals["requests"]:
        raise RuntimeError(f"No request to {requests[0][1]} was answered in {seconds} s")
    return totals["requests"] / totals["seconds"]
