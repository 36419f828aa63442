"""From settings to a driver, and from a failure to connect to words that name its cause."""

import logging
import ssl
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, Neo4jError

from claimgraph.graph.errors import Invalid

CONNECT_SECONDS = 2
SCHEMES = [f"{base}{tls}" for base in ("bolt", "neo4j") for tls in ("", "+s", "+ssc")]

# Otherwise Python prints the driver's complaint about each retry, beside our one about the failure.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Connection:
    uri: str
    user: str
    password: str | None = field(repr=False)
    database: str
    timeout: float
    """Seconds that one transaction may take."""
    ca_file: str | None = None

    def driver(self) -> neo4j.Driver:
        try:
            parts = urlsplit(self.uri)
            if parts.scheme not in SCHEMES or not parts.hostname or parts.port == 0:
                raise ValueError(f"it must be SCHEME://HOST:PORT, with one of {', '.join(SCHEMES)}")
            return neo4j.GraphDatabase.driver(
                # The driver takes a certificate authority only with a scheme that does not ask for TLS.
                self.uri.replace("+s://", "://", 1) if self.ca_file else self.uri,
                auth=None if self.password is None else (self.user, self.password),
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS * 2,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                **self._authority(parts.scheme),
            )
        except (ConfigurationError, ValueError) as error:
            raise Invalid(f"The Neo4j URI {self.uri} is not valid: {error}") from None

    def explain(self, error: BaseException) -> str:
        """Only the operator opens a store, so here the cause can be given in full."""
        while not isinstance(error, Neo4jError):
            if (
                cause := error.exceptions[0] if isinstance(error, ExceptionGroup) else error.__cause__
            ) is None:
                break
            error = cause
        said = error.message if isinstance(error, Neo4jError) else str(error) or type(error).__name__
        if isinstance(error, AuthError):
            said += " Set CLAIMGRAPH_NEO4J_USER and CLAIMGRAPH_NEO4J_PASSWORD."
        return f"Cannot open Neo4j at {self.uri}: {said}"

    def _authority(self, scheme: str) -> dict[str, Any]:
        if not self.ca_file:
            return {}
        if scheme.endswith("+ssc"):
            raise ValueError(f"{scheme} trusts any certificate; use +s with CLAIMGRAPH_NEO4J_CA_FILE")
        try:
            ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise Invalid(f"Cannot read certificates from {self.ca_file}: {error.strerror}.") from None
        return {"encrypted": True, "trusted_certificates": neo4j.TrustCustomCAs(self.ca_file)}
