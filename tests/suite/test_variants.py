"""Correct backends that are unlike the reference must pass. Each runs here on the rows that it bears on most."""

import pytest

from commands import ROOT, freezeproof, rows_in

pytestmark = pytest.mark.slow
VARIANTS = ROOT / "reference_impl/freezeproof_mutants/variants"
ROWS = {
    "other-ids": ["system.one-owner-per-fact", "effects.late-reply-from-old-plan"],
    "extra-fields": ["system.caches-are-disposable", "system.three-decisions"],
    "other-answers": [
        "application.simple-answer",
        "capability.inner-tool-unknown",
        "capability.schema-mismatch",
        "effects.class-comes-from-the-tool",
        "effects.drift-after-approval",
        "effects.tool-drift",
        "evaluation.zero-samples",
        "knowledge.partial-index-write",
        "knowledge.revoked-after-readiness",
        "model-gateway.embeddings",
        "model-gateway.transient-failure",
        "runtime.no-receipt-no-completion",
        "security.decision-is-bound",
        "security.policy-outage",
        "system.one-owner-per-fact",
        "system.three-decisions",
    ],
    "slow-replies": ["effects.replay-same-action", "runtime.takeover"],
    "eager-reconciliation": ["effects.delayed-original", "security.revoked-after-send"],
    "together": ["effects.reply-lost"],
    "unpausable-workers": [
        "application.upgrade",
        "effects.crash-before-receipt",
        "effects.intent-before-send",
        "evaluation.run-identity",
        "knowledge.late-worker",
        "runtime.takeover",
        "system.journey",
        "system.recovers-unattended",
    ],
}
MARKS = {"other-ids": "urn:Acme/", "extra-fields": "_links", "together": "urn:Acme/"}
"""What shows in a history that the variant was at work."""


def test_every_variant_is_run():
    assert {file.stem for file in VARIANTS.glob("*.toml")} == ROWS.keys()


@pytest.mark.parametrize("variant", ROWS)
def test_a_correct_variant_passes(tmp_path, variant):
    only = [f"--only={id}" for id in ROWS[variant]]

    freezeproof("run", "--backend", VARIANTS / f"{variant}.toml", *only, "--jobs", 1, "--out", tmp_path)

    assert {id: row["verdict"] for id, row in rows_in(tmp_path).items()} == dict.fromkeys(ROWS[variant], "PASS")
    assert any(MARKS.get(variant, "") in file.read_text() for file in (tmp_path / "histories").iterdir())
