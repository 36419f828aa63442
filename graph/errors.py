"""Every way in which claimgraph says no. Each door shows these in its own manner."""

from typing import ClassVar


class Refusal(Exception):
    """A request that was not carried out. The message is safe to show to the caller."""

    code: ClassVar[str]

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class Invalid(Refusal):
    code = "VALIDATION_ERROR"

    @classmethod
    def field(cls, path: str, problem: str) -> "Invalid":
        return cls(f'Field "{path}" {problem}.', field=path)


class Unauthenticated(Refusal):
    code = "UNAUTHENTICATED"

    def __init__(self) -> None:
        super().__init__("A valid API key is required. Send it as: Authorization: Bearer <key>.")


class Forbidden(Refusal):
    code = "FORBIDDEN"


class NotFound(Refusal):
    code = "NOT_FOUND"


class OutOfReach(NotFound):
    """Absent, foreign or hidden. One message serves all three, so that it discloses nothing."""

    def __init__(self, **details: object) -> None:
        super().__init__("The record was not found.", **details)


class Conflict(Refusal):
    code = "CONFLICT"


class TooLarge(Refusal):
    code = "PAYLOAD_TOO_LARGE"


class UnresolvedReference(Refusal):
    code = "UNRESOLVED_REFERENCE"


class Unavailable(Refusal):
    code = "UNAVAILABLE"


class Busy(Unavailable):
    """Too much is waiting already. The work that was refused never began."""

    def __init__(self, crowd: str) -> None:
        super().__init__(f"{crowd} Try again shortly.")


class ExtractionFailed(Refusal):
    """No model gave a reply that could be used. The extraction that says so is stored."""

    code = "EXTRACTION_FAILED"
