"""`attestation.json`: an in-toto statement, with the test-result predicate, over the sources and every other file."""

from collections.abc import Mapping
from typing import Any

from freezeproof._evidence.digests import digest_of_json
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Verdict


def statement(report: Report, digests: Mapping[str, str]) -> dict[str, Any]:
    """The predicate has no word for BLOCKED, and its WARNED is a kind of pass. So a blocked row counts as failed."""
    unproved = _ids(report, Verdict.FAIL, Verdict.BLOCKED)
    sources = {f"sources/{name}": digest for name, digest in report.backend.source_files.items()}
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in {**sources, **digests}.items()],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": "FAILED" if unproved or not report.complete else "PASSED",
            "configuration": _configuration(report, digests["report.json"]),
            "passedTests": _ids(report, Verdict.PASS),
            "warnedTests": [],
            "failedTests": unproved,
        },
    }


def _ids(report: Report, *verdicts: Verdict) -> list[str]:
    return [row.id for row in report.requirements if row.verdict in verdicts]


def _configuration(report: Report, report_digest: str) -> list[dict[str, Any]]:
    backend, bindings = report.backend, report.bindings

    def bound(name: str, digest: str, **annotations: object) -> dict[str, Any]:
        return {"name": name, "digest": {"sha256": digest}, "annotations": annotations}

    run = {
        "grade": report.grade.value,
        "seed": report.seed,
        "services": bindings.services,
        "borrowed": backend.borrowed,
        "blocked": _ids(report, Verdict.BLOCKED),
    }
    return [
        bound("run", report_digest, backend=backend.name, build=backend.build, **run),
        *(
            [bound("backend-sources", backend.sources_digest, patterns=backend.sources)]
            if backend.sources_digest
            else []
        ),
        *([bound("backend-launch", digest_of_json(backend.launch))] if backend.launch else []),
        *(bound(f"contract/{m.name}", m.contract_digest, version=m.contract_version) for m in report.modules),
        bound("catalogue", bindings.catalogue_digest, packs=report.selection.packs),
        bound("suite", bindings.suite_digest, version=bindings.harness_version),
    ]
