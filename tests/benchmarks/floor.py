"""The floor: one uvicorn worker, and a FastAPI route that checks a small body and answers 1 kB."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
FILLER = "x" * 1000


class Note(BaseModel):
    subject: str
    text: str


@app.post("/floor")
async def floor(note: Note) -> Note:
    return Note(subject=note.subject, text=FILLER)


@contextmanager
def serving_floor():
    with subprocess.Popen([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
