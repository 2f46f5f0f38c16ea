"""A folder with a Resanity receipt that passes its audit, and the ways to change one thing in it.

Its JSON is built by hand, and not from the contract's shapes, so that it can also be made not to fit them.
"""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from freezeproof_packs.audit.contracts.folder import CANONICAL, REPORT
from freezeproof_packs.audit.contracts.resanity import PROFILE_FORMAT, RECEIPT, SKILL, SKILL_PROFILE_HASH
from freezeproof_packs.audit.scenarios.given import Files

Json = dict[str, Any]
DAY_BEFORE, AS_OF, DAY_AFTER = "2026-03-30", "2026-03-31", "2026-04-01"
PROMPT, NOTES, HOST, LOG = "prompt.md", "notes.md", "host/receipt.json", "host/session.jsonl"
BUNDLED = "method/bundled"
METHOD = {
    SKILL: b"# Method\nState each claim alone.\n",
    "references/investing.md": b"Follow the cash.\n",
    "references/anchors.md": b"Say what would change your mind.\n",
    "references/formal-audit.md": b"Number the claims.\n",
}
_TOTALS = {"tokens_total": 41_000, "tool_calls": 12, "wall_seconds": 95}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def profile_digest(name: str, method: Files) -> str:
    """The name is in its normal form."""
    paths = [SKILL, *(f"references/{part}.md" for part in name.split("+") if part != "core")]
    files = [{"path": path, "sha256": digest(method[path])} for path in paths]
    return SKILL_PROFILE_HASH.of({"schema_version": PROFILE_FORMAT, "name": name, "files": files}).partition(":")[2]


def changed(method: Files, path: str) -> Files:
    return {**method, path: method[path] + b"Or not.\n"}


def snapshot_path(label: str) -> str:
    return f"sources/{label} 快照.txt"


def _snapshot(label: str) -> bytes:
    return f"What {label} said.\r\n".encode()


def source(label: str = "E1", basis: str = "DATED_PUBLICATION", **changes: Any) -> Json:
    """Whatever its basis, every one of its dates is the as-of date."""
    mark = "ARCHIVE_TIMESTAMP" if basis == "ARCHIVED_SNAPSHOT" else "DOCUMENT_DATE"
    return {
        "source_id": label,
        "locator": f"https://example.org/{label}",
        "publisher": f"The publisher of {label}",
        "kind": "PRIMARY",
        "lineage_key": f"origin:{label}",
        "temporal_basis": basis,
        "date_evidence": shown(mark),
        **dict.fromkeys(("published_at", "retrieved_at", "coverage_through"), AS_OF),
        "snapshot_path": snapshot_path(label),
        "snapshot_sha256": digest(_snapshot(label)),
        **changes,
    }


def shown(kind: str, on: str = AS_OF) -> Json:
    return {"kind": kind, "value": on, "anchor": "The first line"}


def claim(*cites: str, label: str = "C1", grade: str = "FACT", tense: str = "EVENT_BY_DATE", **more: Any) -> Json:
    return {"claim_id": label, "boundary": grade, "temporal_mode": tense, "source_ids": list(cites), **more}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list | tuple) else value


def _encoded(document: Json, edits: Mapping[str, Any]) -> bytes:
    document = copy.deepcopy(document)
    for path, value in edits.items():
        *outer, last = path.split(".")
        inner = document
        for name in outer:
            inner = inner[name]
        inner[last] = value
    return json.dumps(_without_nulls(document), ensure_ascii=False).encode() + b"\n"


@dataclass(frozen=True)
class Study:
    """Its hashes are made from the rest, so they are right whatever else is wrong. A field that is None is left out."""

    claims: tuple[Json, ...] = (claim("E1"),)
    sources: tuple[Json, ...] = (source(),)
    wording: str | None = None
    """The report, if it is not to be simply the date and every label."""
    profile: str = "formal-audit"
    canonical: Files = field(default_factory=lambda: METHOD)
    copies: Mapping[str, Files] = field(default_factory=lambda: {BUNDLED: METHOD})
    loaded: str = BUNDLED
    """The copy that the receipt declares as active."""
    edits: Mapping[str, Any] = field(default_factory=dict)
    """To the receipt, by a path like `report.as_of`."""
    host_edits: Mapping[str, Any] = field(default_factory=dict)

    def but(self, **changes: Any) -> "Study":
        return replace(self, **changes)

    @property
    def text(self) -> str:
        labels = [*(each["claim_id"] for each in self.claims), *(each["source_id"] for each in self.sources)]
        return (
            self.wording or f"# 报告\r\n\r\n截止日：{AS_OF}\n\nIt ships {' '.join(f'[{each}]' for each in labels)}.\n"
        )

    def files(self) -> dict[str, bytes]:
        """All but the report, which it is for the backend to save."""
        files = {PROMPT: b"Does it ship in volume?\n", NOTES: b"Ask customs.\n", LOG: b'{"event": "start"}\n'}
        files[HOST] = _encoded(_host_receipt(files[LOG]), self.host_edits)
        files |= {snapshot_path(each["source_id"]): _snapshot(each["source_id"]) for each in self.sources}
        files[RECEIPT] = _encoded(self._receipt(files), self.edits)
        copies = {CANONICAL: self.canonical, **self.copies}
        return files | {f"{place}/{path}": data for place, each in copies.items() for path, data in each.items()}

    def saved(self) -> dict[str, bytes]:
        return {**self.files(), REPORT: self.text.encode()}

    def _receipt(self, files: Files) -> Json:
        canonical = {**METHOD, **self.canonical}  # What a copy lacks is declared as if it were there.
        active = {**canonical, **self.copies.get(self.loaded, {})}
        roles = {"prompt": PROMPT, "notes": NOTES, "host_receipt": HOST}
        return {
            "schema_version": "resanity.audit-receipt.v2",
            "method": {
                "canonical_skill_sha256": digest(canonical[SKILL]),
                "profile": {"name": self.profile, "sha256": profile_digest(self.profile, canonical)},
                "active": {
                    "locator": f"file:///study/{self.loaded}/{SKILL}",
                    "skill_sha256": digest(active[SKILL]),
                    "profile_sha256": profile_digest(self.profile, active),
                },
            },
            "report": {"path": REPORT, "sha256": digest(self.text.encode()), "as_of": AS_OF},
            "runtime": {"host": "desk", "model": "model-1"},
            "budget": {"tool_calls": {"limit": 20}},
            "artifacts": {role: {"path": path, "sha256": digest(files[path])} for role, path in roles.items()},
            "sources": self.sources,
            "claims": self.claims,
        }


def _host_receipt(log: bytes) -> Json:
    return {
        "schema_version": "resanity.host-receipt.v1",
        "host": "desk",
        "model": "model-1",
        "session_id": "run-1",
        "runtime": dict(_TOTALS),
        "budget_usage": {**_TOTALS, "web_search": 4},
        "raw_session": {"path": "session.jsonl", "sha256": digest(log)},
    }


STUDY = Study()


def of(one_claim: Json, *sources: Json) -> Study:
    return Study(claims=(one_claim,), sources=sources)


def edited(edits: Mapping[str, Any]) -> Study:
    return Study(edits=edits)
