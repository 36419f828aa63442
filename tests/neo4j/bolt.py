"""What the real driver sends, read from its debug log."""

import ast
import logging
import re
from contextlib import contextmanager

# The driver sends PULL together with RUN, and waits for an answer to each of these.
_AWAITED = re.compile(r"\[#\w+\]\s+C: (RUN|BEGIN|COMMIT|ROLLBACK|RESET|ROUTE)\b ?(.*)", re.DOTALL)


class Sent(logging.Handler):
    def __init__(self):
        super().__init__()
        self.messages = []

    def emit(self, record):
        # Any service in this process may be doing its chores meanwhile.
        if record.threadName.startswith(("chore", "deliver")):
            return
        if message := _AWAITED.match(record.getMessage()):
            self.messages.append(message.groups())

    @property
    def round_trips(self):
        return len(self.messages)

    @property
    def statements(self):
        """The text and the parameters of each."""
        runs = [fields for kind, fields in self.messages if kind == "RUN"]
        return [ast.literal_eval(_separated(fields))[:2] for fields in runs]


def _separated(fields):
    text = re.match(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*") """, fields)
    parameters, _, _ = fields[text.end() :].rpartition("} {")
    return f"{text[1]}, {parameters}}}"


@contextmanager
def listening():
    log, sent = logging.getLogger("neo4j.io"), Sent()
    level, propagate = log.level, log.propagate
    log.setLevel(logging.DEBUG)
    log.propagate = False
    log.addHandler(sent)
    try:
        yield sent
    finally:
        log.removeHandler(sent)
        log.setLevel(level)
        log.propagate = propagate
