"""The rules of standing, said again as plainly as can be. Nothing here is stored, and none of it is fast."""

from dataclasses import dataclass, field

TRUSTS = ["unverified", "asserted", "verified", "policy_approved"]
rank = TRUSTS.index


@dataclass(frozen=True)
class Person:
    name: str
    ceiling: str
    workspaces: tuple[str, ...] = ()
    only_subject: str | None = None
    operator: bool = False

    def sees(self, record):
        if self.only_subject not in (None, record.subject):
            return False
        if self.operator or record.visibility == "organization":
            return True
        if record.visibility == "team":
            return record.workspace in self.workspaces
        return record.author == self.name

    def writes_in(self, workspace):
        return self.operator or workspace in (None, *self.workspaces)

    def reaches(self, record):
        return self.sees(record) and self.writes_in(record.workspace)

    def is_outranked_by(self, record, trust):
        return record.author != self.name and rank(trust) > rank(self.ceiling)


@dataclass(eq=False)
class Record:
    author: str
    subject: str
    workspace: str | None
    visibility: str
    id: str = field(default="", kw_only=True)


@dataclass(eq=False)
class Observation(Record):
    trust: str
    source_type: str
    source_ref: str


@dataclass(eq=False)
class Claim(Record):
    ceiling: str
    links: list[tuple[Record, str]] = field(repr=False)
    attribute: str | None = None
    value: object = None
    valid_from: str = ""
    valid_to: str | None = None
    dismissed: set[Record] = field(default_factory=set, repr=False)
    ended: str | None = None
    version: int = 1

    def sources(self, relation):
        return [source for source, how in self.links if how == relation]

    def rests_on(self, other):
        return self is other or any(
            isinstance(s, Claim) and s.rests_on(other) for s in self.sources("supports")
        )


@dataclass(eq=False)
class Retraction:
    by: Person
    covered: set[Observation]
    source_ref: str | None = None
    source_type: str | None = None
    id: str = ""

    def names(self, observation):
        return (
            observation.source_ref == self.source_ref
            and self.source_type in (None, observation.source_type)
            and self.by.reaches(observation)
        )


def readable_by_all_readers(source, claim):
    if source.visibility == "team":
        return claim.visibility != "organization" and claim.workspace == source.workspace
    if source.visibility == "private":
        return claim.visibility == "private" and claim.author == source.author
    return True


def may_bear(source, claim):
    same_place = (source.subject, source.workspace) == (claim.subject, claim.workspace)
    return readable_by_all_readers(source, claim) and (same_place or isinstance(source, Claim))


class Standings:
    """Every answer follows from the claims, and from which records are out of force."""

    def __init__(self, claims, fallen):
        self.claims, self.fallen = claims, fallen

    def without(self, records):
        return Standings(self.claims, self.fallen | set(records))

    def live(self, record):
        if record in self.fallen:
            return False
        return isinstance(record, Observation) or (not record.ended and bool(self.live_supports(record)))

    def live_supports(self, claim):
        return [source for source in claim.sources("supports") if self.live(source)]

    def trust(self, record):
        if isinstance(record, Observation):
            return record.trust
        best = max(map(self.trust, self.live_supports(record)), key=rank, default="unverified")
        return min(best, record.ceiling, key=rank)

    def grounds(self, claim):
        """Each reason for which a record is disputed, with the records behind it."""
        if isinstance(claim, Observation) or not self.live(claim):
            return {}
        best = [s for s in self.live_supports(claim) if rank(self.trust(s)) >= rank(self.trust(claim))]
        grounds = {
            "contradicting_evidence": [
                s for s in claim.sources("contradicts") if self.live(s) and s not in claim.dismissed
            ],
            "disputed_support": best if all(map(self.grounds, best)) else [],
            "rival_claim": [other for other in self.claims if self._rivals(other, claim)],
        }
        return {reason: records for reason, records in grounds.items() if records}

    def status(self, claim):
        if claim.ended:
            return claim.ended
        if not self.live(claim):
            return "unsupported"
        return "disputed" if self.grounds(claim) else "active"

    def of_all(self):
        return {claim.id: (self.status(claim), self.trust(claim)) for claim in self.claims}

    def origins(self, record):
        if isinstance(record, Observation):
            return {(record.source_type, record.source_ref)}
        return {origin for support in self.live_supports(record) for origin in self.origins(support)}

    def _rivals(self, other, claim):
        return (
            (other.subject, other.attribute) == (claim.subject, claim.attribute)
            and None not in (claim.attribute, claim.value, other.value)
            and repr(other.value) != repr(claim.value)
            and (other.valid_to is None or claim.valid_from < other.valid_to)
            and (claim.valid_to is None or other.valid_from < claim.valid_to)
            and readable_by_all_readers(other, claim)
            and self.live(other)
        )
