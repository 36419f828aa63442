"""Settings. Each can be given as an environment variable: `port` is `CLAIMGRAPH_PORT`."""

import json
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from claimgraph.graph.audit.signing import KEY_FILE_NAME
from claimgraph.graph.context.embedding import load_model
from claimgraph.graph.errors import Invalid
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import Outdated, Store
from claimgraph.graph.store.sqlite.engine import FILE_NAME, SqliteStore

_JSON_FORMS = {
    "roots": '["/srv/notes"]',
    "secrets": '{"org_...": {"github": "..."}}',
    "private_hosts": '["10.2.0.0/16"]',
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLAIMGRAPH_", env_ignore_empty=True, enable_decoding=False)

    data: Path | None = None
    neo4j: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: str | None = Field(None, repr=False)
    neo4j_database: str = "neo4j"
    neo4j_timeout: float = Field(120, gt=0)
    neo4j_ca_file: str | None = None
    roots: list[str] = []
    secrets: dict[str, dict[str, str]] = Field({}, repr=False)
    private_hosts: list[str] = []
    signing_key: Path | None = None
    checkpoints_to: str | None = Field(None, repr=False)
    org: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8787, ge=0, le=65535)
    workers: int = Field(1, ge=1, le=64)
    operator_token: str | None = Field(None, repr=False)
    backups: Path | None = None
    access_log: bool = False
    extraction: bool = False
    extraction_seconds: float = Field(Outside.extraction_seconds, gt=0, le=3600)
    embeddings: bool = False
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"

    @field_validator(*_JSON_FORMS, mode="wrap")
    @classmethod
    def _from_json(cls, value: object, check: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
        try:
            return check(json.loads(value) if isinstance(value, str) else value)
        except ValueError:
            raise ValueError(f"it must be JSON such as {_JSON_FORMS[str(info.field_name)]}") from None

    @field_validator("data", "signing_key", "backups")
    @classmethod
    def _in_a_known_home(cls, path: Path | None) -> Path | None:
        try:
            return path and path.expanduser()
        except RuntimeError:
            raise ValueError(f"{path} starts with no known user's home. Yours is ~/") from None

    @field_validator("data")
    @classmethod
    def _named_in_utf8(cls, folder: Path | None) -> Path | None:
        if folder and re.search(r"[\ud800-\udfff]", str(folder)):
            raise ValueError("SQLite needs a path that is UTF-8 text")
        return folder

    @field_validator("neo4j")
    @classmethod
    def _without_credentials(cls, uri: str | None) -> str | None:
        if uri and "@" in uri:
            raise ValueError("give credentials as CLAIMGRAPH_NEO4J_USER and CLAIMGRAPH_NEO4J_PASSWORD")
        return uri

    @field_validator("operator_token")
    @classmethod
    def _hard_to_guess(cls, token: str | None) -> str | None:
        if token and (not re.fullmatch("[!-~]{32,}", token) or "_sk_" in token):
            raise ValueError("it must be 32 or more ASCII characters with no spaces, and not an API key")
        return token

    @field_validator("backups")
    @classmethod
    def _in_full(cls, folder: Path | None) -> Path | None:
        return folder and folder.absolute()

    @field_validator("checkpoints_to")
    @classmethod
    def _folder_or_https(cls, place: str | None) -> str | None:
        if place and "://" in place and not (place.startswith("https://") and urlsplit(place).hostname):
            raise ValueError("give a folder, or a URL that starts with https://")
        return place

    @classmethod
    def overridden(cls, flags: Mapping[str, Any]) -> Self:
        """The environment's settings, under the flags that were given. An empty flag clears a setting."""
        given = {name: None if flag == "" else flag for name, flag in flags.items() if flag is not None}
        if given.get("data") or given.get("neo4j"):
            given = {"data": None, "neo4j": None} | given
        try:
            settings = cls(**given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name, cause = str(error["loc"][0]), error["msg"].removeprefix("Value error, ")
            where = f'The setting "{name}"' if name in given else f"CLAIMGRAPH_{name.upper()}"
            raise Invalid(f"{where} is not valid: {cause}.") from None
        if settings.data and settings.neo4j:
            raise Invalid("Both a data folder and Neo4j are named. Choose one, with --data or --neo4j.")
        return settings

    @property
    def folder(self) -> Path:
        return (self.data or user_data_path("claimgraph", appauthor=False)).expanduser()

    @property
    def place(self) -> str:
        return self.neo4j or str(self.folder)

    @property
    def has_store(self) -> bool:
        return bool(self.neo4j) or (self.folder / FILE_NAME).exists()

    def open_store(self) -> Store:
        """A store from an earlier claimgraph is first backed up and migrated."""
        try:
            return self._open_engine(outdated=False)
        except Outdated:
            from claimgraph.graph.system.upgrading import upgrade

            # Not inside the data folder, where an erasure must leave nothing.
            with closing(self._open_engine(outdated=True)) as store:
                upgrade(store, self.backups or Path(f"{self.folder.resolve()}-backups"))
        return self._open_engine(outdated=False)

    def _open_engine(self, *, outdated: bool) -> Store:
        if not self.neo4j:
            return SqliteStore(self.folder, outdated=outdated)
        from claimgraph.graph.store.neo4j.engine import Connection, Neo4jStore  # The driver is slow to load.

        credentials = self.neo4j_user, self.neo4j_password
        return Neo4jStore(
            Connection(self.neo4j, *credentials, self.neo4j_database, self.neo4j_timeout, self.neo4j_ca_file),
            outdated=outdated,
        )

    def open_graph(self) -> ClaimGraph:
        model = load_model(self.embedding_model) if self.embeddings else None
        graph = ClaimGraph(self.open_store(), model=model)
        graph.outside = Outside(
            tuple(self.roots),
            self.secrets,
            tuple(self.private_hosts),
            signing_key=(self.signing_key or self.folder / KEY_FILE_NAME).expanduser(),
            checkpoints_to=self.checkpoints_to,
            extraction=self.extraction,
            extraction_seconds=self.extraction_seconds,
        )
        return graph

    def as_environment(self) -> dict[str, str]:
        """For a process that must open the same store."""
        return {
            f"CLAIMGRAPH_{name.upper()}": json.dumps(value) if isinstance(value, list | dict) else str(value)
            for name, value in self
            if value is not None
        }
