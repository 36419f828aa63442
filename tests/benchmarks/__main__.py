import argparse
import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from claimgraph.api.settings import Settings
from tests.benchmarks import basics, context, graphs
from tests.benchmarks.bench import Bench
from tests.benchmarks.workload import Workload

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description="Prints a Markdown table.")
parser.add_argument("--claims", type=int, default=100_000)
parser.add_argument("--seconds", type=int, default=4, help="of load for each row")
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="new each run, unless given")
parser.add_argument("--neo4j", metavar="URI", help="of an empty database that can be thrown away afterwards")
options = parser.parse_args()
if not shutil.which("wrk"):
    parser.error("the load generator wrk is not installed")

print(f"{options.claims:,} claims, seed {options.seed}\n")
with TemporaryDirectory() as folder:
    bench = Bench(
        Settings.overridden(
            {"neo4j": options.neo4j, "signing_key": Path(folder) / "key.pem"}
            if options.neo4j
            else {"data": Path(folder)}
        ),
        Workload(options.seed),
        options.seconds,
    )
    with bench.serving():
        basics.bulk_import(bench, options.claims)
    if not options.neo4j:
        basics.disk(bench)
    basics.verification(bench)
    with bench.serving():
        context.compiles(bench)
        basics.memory(bench, "compiling")
        context.lists(bench)
    with bench.serving():
        basics.reads(bench)
        basics.writes(bench)
        graphs.walks(bench)
        basics.memory(bench, "reading, writing and walking")
    with bench.serving("--workers", "2"):
        basics.reads(bench, workers=2)
    basics.command_line(bench, options.claims)
