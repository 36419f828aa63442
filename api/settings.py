"""Settings. Each can be given as an environment variable: `port` is `CLAIMGRAPH_PORT`."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic_settings import BaseSettings, SettingsConfigDict

from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.sqlite.engine import SqliteStore


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLAIMGRAPH_", env_ignore_empty=True)

    data: Path | None = None
    org: str | None = None
    host: str = "127.0.0.1"
    port: int = 8787
    workers: int = 1

    @property
    def folder(self) -> Path:
        return self.data or user_data_path("claimgraph", appauthor=False)

    def open_graph(self) -> ClaimGraph:
        return ClaimGraph(SqliteStore(self.folder))

    def as_environment(self) -> dict[str, str]:
        """For a process that must open the same store."""
        return {f"CLAIMGRAPH_{name.upper()}": str(value) for name, value in self if value is not None}
