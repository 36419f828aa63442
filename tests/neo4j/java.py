"""A real Neo4j server, run from the jars on Maven Central."""

import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import neo4j
from platformdirs import user_cache_path

from claimgraph.api.settings import Settings

POM = Path(__file__).with_name("pom.xml")
VERSION = ElementTree.parse(POM).findtext(".//{*}dependency/{*}version")
START_SECONDS = 180

OPENINGS = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")]
# A test's server lives too briefly to repay the optimizing compiler or a collector's threads.
BRIEF = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:ReservedCodeCacheSize=256m",
    "-Xms512m",
    "-Xmx1g",
)
CONFIGURATION = {
    "server.default_listen_address": "127.0.0.1",
    "server.http.enabled": "false",
    "dbms.security.auth_enabled": "true",
    "dbms.usage_report.enabled": "false",
    "db.tx_log.preallocate": "false",
    "server.memory.pagecache.size": "256m",
    # Planning is most of what the tests wait for, and each of them changes the statistics.
    "dbms.cypher.min_replan_interval": "1h",
    "server.directories.import": "import",
}
# Its input closes however pytest ends, even by SIGKILL, which no fixture outlives.
WATCHDOG = (
    "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.stdin.read(); os.kill(int(sys.argv[1]), 9)"
)


def _program(name):
    if path := shutil.which(name):
        return path
    raise RuntimeError(f"Cannot start Neo4j: {name} is not installed. See docs/testing.md.")


def _jars():
    folder = user_cache_path("claimgraph", appauthor=False, ensure_exists=True) / f"neo4j-{VERSION}"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            fetch = [
                "-B",
                "-q",
                "-f",
                POM,
                "dependency:copy-dependencies",
                f"-DoutputDirectory={scratch}/lib",
            ]
            subprocess.run([_program("mvn"), *fetch], check=True)
            with suppress(OSError):  # Another run has just done the same.
                Path(scratch, "lib").rename(folder)
    return folder


class JavaServer:
    """Keeps its port, password and data when it is stopped and started again."""

    def __init__(self, home, configuration=(), java_options=BRIEF):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.home, self._java_options = home, java_options
        self.settings = Settings(
            data=None,
            signing_key=home / "signing.pem",
            neo4j=f"bolt://{self.address}",
            neo4j_user="neo4j",
            neo4j_password=secrets.token_hex(16),
            neo4j_database="neo4j",
            neo4j_ca_file=None,
        )
        bolt = {f"server.bolt.{which}_address": self.address for which in ("listen", "advertised")}
        lines = [f"{name}={value}\n" for name, value in (CONFIGURATION | bolt | dict(configuration)).items()]
        (home / "neo4j.conf").write_text("".join(lines))

    @classmethod
    def as_in_production(cls, home):
        configuration = {"server.memory.pagecache.size": "2g", "dbms.cypher.min_replan_interval": "10s"}
        return cls(home, configuration, java_options=("-Xms2g", "-Xmx2g"))

    def __enter__(self):
        self._launch()
        try:
            self._run_when_up("neo4j", "system", "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *raised):
        self.kill()

    def start(self):
        self._launch()
        self._run_when_up(self.settings.neo4j_password, "neo4j", "RETURN 1")

    def kill(self):
        with self._watchdog:
            self._watchdog.kill()
            self._watchdog.wait()
        self.process.kill()
        self.process.wait()

    def _launch(self):
        command = [
            _program("java"),
            *self._java_options,
            *OPENINGS,
            "-cp",
            _jars() / "*",
            "org.neo4j.server.CommunityEntryPoint",
        ]
        command += [f"--home-dir={self.home}", f"--config-dir={self.home}", "--console-mode"]
        with (self.home / "console.log").open("w") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        watch = [sys.executable, "-S", "-c", WATCHDOG, str(self.process.pid)]
        self._watchdog = subprocess.Popen(watch, stdin=subprocess.PIPE)

    def _run_when_up(self, password, database, text):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with (
                suppress(neo4j.exceptions.ServiceUnavailable, neo4j.exceptions.TransientError),
                neo4j.GraphDatabase.driver(self.settings.neo4j, auth=("neo4j", password)) as driver,
                driver.session(database=database) as session,
            ):
                session.run(text, password=self.settings.neo4j_password).consume()
                return
            time.sleep(0.2)
        raise RuntimeError(f"Neo4j did not start:\n{(self.home / 'console.log').read_text()}")
