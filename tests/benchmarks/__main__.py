import argparse
import random
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from claimgraph.api.settings import Settings
from tests.benchmarks import basics, bulk, context, crowds, doors, graphs, operations, pages
from tests.benchmarks.bench import Bench
from tests.benchmarks.floor import serving_floor
from tests.benchmarks.results import Results, duration
from tests.benchmarks.workload import Workload
from tests.neo4j.java import JavaServer

# Those that only read come first, while the store is still of the size that its column names.
GROUPS = {
    "bulk": [bulk.whole_store],
    "reads": [basics.reads],
    "context": [context.lists, context.compiles],
    "doors": [doors.every_door],
    "operations": [operations.every_operation],
    "pages": [pages.heaviest],
    "writes": [basics.writes],
    "walks": [graphs.walks],
    "crowds": [crowds.mixed, crowds.beside_long_jobs, crowds.many_subjects, crowds.many_organizations],
    "table": [bulk.table_import],
}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description="Prints Markdown tables.")
parser.add_argument("--engines", nargs="+", choices=["sqlite", "neo4j"], default=["sqlite", "neo4j"])
parser.add_argument("--claims", nargs="+", type=int, default=[1000, 100_000])
parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
parser.add_argument("--rounds", type=int, default=3, help="seconds of load for each row, and of the floor")
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="new each run, unless given")
parser.add_argument("--real-table", type=Path, help='a CSV evidence table with a column named "claim"')
options = parser.parse_args()
if not shutil.which("wrk"):
    parser.error("the load generator wrk is not installed")


@contextmanager
def new_store(engine, scratch):
    outside = {"roots": [str(scratch / "roots" / "{org}")], "signing_key": scratch / "signing.pem"}
    if engine == "sqlite":
        yield Settings.overridden({"data": scratch / "store", **outside})
    else:
        with JavaServer.as_in_production(scratch) as server:
            yield server.settings.model_copy(update=outside)


if options.real_table:
    GROUPS["context"].append(partial(context.real_text, table=options.real_table))
steps = [basics.fill, *(step for name in GROUPS if name in options.only for step in GROUPS[name])]
results = Results()
with serving_floor() as floor:
    try:
        for engine in options.engines:
            for claims in options.claims:
                with TemporaryDirectory() as folder, new_store(engine, scratch := Path(folder)) as settings:
                    workload = Workload(options.seed)
                    bench = Bench(settings, scratch, workload, claims, options.rounds, floor, results)
                    for step in steps:
                        step(bench)
    finally:
        print(results.markdown())
    rates, latency = floor.rates[16], 1 / median(floor.rates[1] or [floor.measure(1)])
    print(f"\nSeed {options.seed}. The floor's median was {median(rates):,.0f}/s and {duration(latency)}.")
    print(f"Its rate ranged from {min(rates):,.0f}/s to {max(rates):,.0f}/s.")
