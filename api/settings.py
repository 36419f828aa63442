"""Settings. Each can be given as an environment variable: `port` is `CLAIMGRAPH_PORT`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from claimgraph.graph.errors import Invalid
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLAIMGRAPH_", env_ignore_empty=True)

    data: Path | None = None
    org: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8787, ge=0, le=65535)
    workers: int = Field(1, ge=1, le=64)

    @classmethod
    def overridden(cls, flags: Mapping[str, Any]) -> Self:
        """The environment's settings, under the flags that were given. An empty flag clears a setting."""
        try:
            return cls(
                **{name: None if flag == "" else flag for name, flag in flags.items() if flag is not None}
            )
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise Invalid(f'The setting "{error["loc"][0]}" is not valid: {error["msg"]}.') from None

    @property
    def folder(self) -> Path:
        return (self.data or user_data_path("claimgraph", appauthor=False)).expanduser()

    @property
    def place(self) -> str:
        return str(self.folder)

    @property
    def has_store(self) -> bool:
        return (self.folder / FILE_NAME).exists()

    def open_graph(self) -> ClaimGraph:
        return ClaimGraph(SqliteStore(self.folder))

    def as_environment(self) -> dict[str, str]:
        """For a process that must open the same store."""
        return {f"CLAIMGRAPH_{name.upper()}": str(value) for name, value in self if value is not None}
