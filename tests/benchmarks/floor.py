"""The floor: one uvicorn worker, and a FastAPI route that checks a small body and answers 1 kB."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from tests.benchmarks.load import rate

app = FastAPI()
FILLER = "x" * 1000
NOTE = {"subject": "benchmark", "text": FILLER[:120]}
FRESH_SECONDS = 15


class Note(BaseModel):
    subject: str
    text: str


@app.post("/floor")
async def floor(note: Note) -> Note:
    return Note(subject=note.subject, text=FILLER)


class Floor:
    """A shared machine's speed drifts, so the floor is measured again beside each row."""

    def __init__(self, url):
        self._url, self._measured_at = url, {}
        self.rates = {1: [], 16: []}

    def measure(self, connections):
        requests = [("POST", "/floor", NOTE)]
        self.rates[connections].append(rate(self._url, "", requests, connections=connections, seconds=1))
        self._measured_at[connections] = time.monotonic()
        return self.rates[connections][-1]

    def recent(self, connections):
        if time.monotonic() - self._measured_at.get(connections, -FRESH_SECONDS) >= FRESH_SECONDS:
            self.measure(connections)
        return self.rates[connections][-1]


@contextmanager
def serving_floor():
    with subprocess.Popen([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            httpx.post(f"{url}/floor", json=NOTE, timeout=30, trust_env=False).raise_for_status()
            yield Floor(url)
        finally:
            process.terminate()


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
