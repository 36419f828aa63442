"""A temporary database, for what a job over a whole store must remember and memory should not hold."""

from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from claimgraph.graph.errors import Unavailable


@contextmanager
def scratch_database(schema: str) -> Iterator[apsw.Connection]:
    """Its file has no name, so it goes with the process. Its blocks are not wiped: put no text in it."""
    db = apsw.Connection("")
    try:
        db.execute(f"PRAGMA journal_mode = OFF; {schema}; BEGIN").fetchall()
        yield db
    except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        raise Unavailable(
            f"A temporary file could not be used ({error}). Set TMPDIR to a folder that has room."
        ) from None
    finally:
        db.close(force=True)
