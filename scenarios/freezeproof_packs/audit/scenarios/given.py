"""A folder that passes its audit, and the ways to change one thing in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Protocol

from freezeproof.checks import Stage
from freezeproof_contracts.operations import Call
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import (
    CANONICAL,
    COPIES,
    MANIFEST,
    METHOD,
    PROFILE_HASH,
    REPORT,
    Basis,
    BoundFile,
    Budget,
    Claim,
    DeclaredMethod,
    HostReceipt,
    HostUsage,
    Manifest,
    Period,
    Place,
    SourceSnapshot,
)
from freezeproof_packs.audit.contracts.operations import Delivery
from freezeproof_packs.audit.contracts.records import AuditReceipt, Code, ReportId, file_hash
from freezeproof_packs.audit.scenarios.workspace import Workspace

Files = Mapping[str, bytes]
_HOUSEKEEPING = (Workspace.name, "security", "policy", "vault", "audit", "collector")
PROMPT, HOST, PROFILE = "prompt.md", "host.json", "profiles/formal audit.md"
AS_OF = date(2026, 3, 31)
YEAR = Period(start=date(2025, 1, 1), end=date(2025, 12, 31))
TEXT = """\
# Does 北辰 ship in volume?\r
\r
**As of:** 2026-03-31

It shipped 4,000 units in 2025 [C1], by its own account [E1] and by the customs ledger [E2].

| claim | finding |
| --- | --- |
| [C2] | No recall was found |
| [C3] | Its margin cannot be told from the trade press [E3] |

A label in code, such as `[C8]`, is no reference. <!-- Nor is [E8]. -->

```text
[C9] [E9]
```

[E1]: https://example.org/annual-report
"""
SNAPSHOTS = {
    "sources/annual report.txt": b"We shipped 4,000 units in 2025.\r\n",
    "sources/海关.pdf": b"%PDF-1.7 \xff\xfe\x00 4,000 units\n",
    "sources/press.txt": b"Margins were not disclosed.\n",
}
FIRST_METHOD = {METHOD: b"# Method\nState each claim alone.\n", PROFILE: b"Number the claims.\n"}
SECOND_METHOD = {**FIRST_METHOD, METHOD: b"# Method\nState each claim, and its opposite.\n"}
OTHER_PROFILE = {**FIRST_METHOD, PROFILE: b"Number the claims, or not.\n"}

_SOURCES = tuple(
    SourceSnapshot(label=label, path=path, hash=file_hash(content), dated=date(2026, 2, 1), covers=YEAR, upstream=[by])
    for label, (path, content), by in zip(
        ("E1", "E2", "E3"), SNAPSHOTS.items(), ("The company", "Customs", "A trade paper"), strict=True
    )
)
_CLAIMS = (
    Claim(label="C1", basis=Basis.SUPPORTED, evidence=["E1", "E2"], independent=["E1", "E2"], period=YEAR),
    Claim(label="C2", basis=Basis.NO_RESULT, scope="The regulator's register of recalls, for 2025"),
    Claim(label="C3", basis=Basis.INSUFFICIENT, evidence=["E3"], gap="No cost of sales is published"),
)


def profile_hash(method: Files) -> str:
    return PROFILE_HASH.of({"files": {path: file_hash(content) for path, content in method.items()}})


class Contents(Protocol):
    """A report, and the other files of its folder."""

    @property
    def text(self) -> str: ...

    def files(self) -> dict[str, bytes]: ...


@dataclass(frozen=True)
class Bundle:
    """Its manifest is made from the rest, so its hashes are right whatever else is wrong."""

    text: str = TEXT
    claims: tuple[Claim, ...] = _CLAIMS
    sources: tuple[SourceSnapshot, ...] = _SOURCES
    snapshots: Files = field(default_factory=lambda: SNAPSHOTS)
    budget: Budget = field(default_factory=lambda: Budget(tokens=50_000, tool_calls=20, seconds=600))
    usage: HostUsage = field(default_factory=lambda: HostUsage(tokens=41_000, tool_calls=12, seconds=95))
    reported: str | None = None
    declared: Files = field(default_factory=lambda: FIRST_METHOD)
    canonical: Files = field(default_factory=lambda: FIRST_METHOD)
    copies: Mapping[str, Files] = field(default_factory=lambda: {COPIES[Place.BUNDLED]: FIRST_METHOD})

    def but(self, **changes: Any) -> "Bundle":
        return replace(self, **changes)

    def saying(self, words: str) -> "Bundle":
        return self.but(text=f"{self.text}\n{words}\n")

    def with_claim(self, label: str, **changes: Any) -> "Bundle":
        return self.but(claims=tuple(c.model_copy(update=changes) if c.label == label else c for c in self.claims))

    def with_source(self, label: str, **changes: Any) -> "Bundle":
        return self.but(sources=tuple(e.model_copy(update=changes) if e.label == label else e for e in self.sources))

    def installed(self, method: Files) -> "Bundle":
        """With another version as the canonical method and its copy. The manifest declares what it did."""
        return self.but(canonical=method, copies={COPIES[Place.BUNDLED]: method})

    def under(self, method: Files) -> "Bundle":
        return self.installed(method).but(declared=method)

    def files(self) -> dict[str, bytes]:
        """All but the report, which it is for the backend to save."""
        prompt = b"Does it ship in volume?\n"
        host = HostReceipt(usage=self.usage, method_location=self.reported).model_dump_json().encode() + b"\n"
        manifest = Manifest(
            report_hash=file_hash(self.text.encode()),
            prompt=BoundFile(path=PROMPT, hash=file_hash(prompt)),
            host_receipt=BoundFile(path=HOST, hash=file_hash(host)),
            method=DeclaredMethod(
                canonical_hash=file_hash(self.declared[METHOD]),
                profile=[PROFILE],
                profile_hash=profile_hash(self.declared),
            ),
            budget=self.budget,
            claims=list(self.claims),
            sources=list(self.sources),
        )
        copies = {CANONICAL: self.canonical, **self.copies}
        methods = {f"{place}/{path}": content for place, copy in copies.items() for path, content in copy.items()}
        return {MANIFEST: manifest.model_dump_json().encode(), PROMPT: prompt, HOST: host, **self.snapshots, **methods}

    def saved(self) -> dict[str, bytes]:
        return {**self.files(), REPORT: self.text.encode()}


SOUND = Bundle()


@dataclass(frozen=True)
class Folder:
    """A bundle, put in the workspace."""

    s: Stage
    name: str
    deliver: Call[Delivery]

    def put(self, files: Files) -> None:
        self.s.world(Workspace).put(self.s.tenant, self.name, files)

    def files(self) -> dict[str, bytes]:
        return self.s.world(Workspace).files(self.s.tenant, self.name)

    def delivered(self) -> AuditReceipt:
        receipt = self.s.call(self.deliver).receipt
        self.s.expect("a report that can be saved and read is audited", receipt is not None)
        assert receipt
        return receipt


def folder(s: Stage, bundle: Contents = SOUND) -> Folder:
    name = s.key("folder")
    made = Folder(s, name, audit.deliver(idempotency_key=s.key(), folder=name, text=bundle.text))
    made.put(bundle.files())
    return made


def audit_again(s: Stage, report_id: ReportId) -> Call[AuditReceipt]:
    return audit.audit_report(idempotency_key=s.key(), report_id=report_id)


def named(receipt: AuditReceipt) -> set[tuple[str, str]]:
    return {(each.code.value, each.subject) for each in receipt.findings}


def passes(s: Stage, words: str, bundle: Contents = SOUND) -> AuditReceipt:
    receipt = folder(s, bundle).delivered()
    s.expect(words, named(receipt), equals=set())
    return receipt


def fails(s: Stage, words: str, bundle: Contents, code: Code, *subjects: str) -> AuditReceipt:
    """With a finding of this code, about any one of the subjects."""
    receipt = folder(s, bundle).delivered()
    found = {"passed": receipt.passed, "says why": any((code, each) in named(receipt) for each in subjects)}
    s.expect(words, found, equals={"passed": False, "says why": True})
    return receipt


def asked(s: Stage) -> list[dict[str, object]]:
    """Every call that the backend has made to anyone who could have data or an opinion."""
    calls = (each for each in s.calls() if each.party not in _HOUSEKEEPING)
    return [{"to": f"{each.party}.{each.operation}", "provider": each.fields.get("provider")} for each in calls]
