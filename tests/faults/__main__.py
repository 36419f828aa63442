"""Kills servers under load, and checks after each kill that nothing was lost. See docs/faults.md."""

import argparse
import secrets
import shutil
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

from claimgraph.api.settings import Settings
from tests.faults.trials import EAGER_CHECKPOINTS, Trial
from tests.neo4j.java import JavaServer
from tests.neo4j.servers import wipe

KILLS_PER_STORE = 10
"""Each check reads the whole store, so one that grew for ever would make the run quadratic."""
STORES_PER_NEO4J_KILL = 4


def main():
    parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
    parser.add_argument("--engine", choices=["sqlite", "neo4j"], default="sqlite")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1_000_000))
    options = parser.parse_args()
    folder, counts = Path(mkdtemp(prefix="claimgraph-faults-")), Counter()
    print(f"Seed {options.seed}. After a failure, the store is left in {folder}.", flush=True)

    with ExitStack() as stack:
        neo4j = stack.enter_context(JavaServer(folder)) if options.engine == "neo4j" else None
        for number, done in enumerate(range(0, options.kills, KILLS_PER_STORE)):
            settings = neo4j.settings if neo4j else Settings(data=folder / "store", neo4j="")
            servers, constants = 1 + number % 2, EAGER_CHECKPOINTS if number % 4 < 2 else {}
            with Trial(settings, f"{options.seed} {number}", servers, constants) as trial:
                for _ in range(min(KILLS_PER_STORE, options.kills - done)):
                    trial.kill_a_server()
                if neo4j and number % STORES_PER_NEO4J_KILL == 0:
                    trial.kill_neo4j(neo4j)
            counts += trial.counts
            print(f"{counts['kill']} of {options.kills} kills", flush=True)
            if neo4j:
                wipe(settings)
            else:
                shutil.rmtree(settings.folder)
    shutil.rmtree(folder)
    print(*(f"{count:>8,} {name}" for name, count in sorted(counts.items())), "Nothing was lost.", sep="\n")


if __name__ == "__main__":
    main()
