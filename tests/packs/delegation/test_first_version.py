import json
from contextlib import ExitStack

import pytest

from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import Refusal
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.redaction import SecretKind
from freezeproof_packs.delegation.reference.owner import OWNERS
from freezeproof_packs.delegation.scenarios.samples import Samples
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.trace import Trace


def answers(folder, version, *calls):
    config = Config(
        instance_id="one", identity_key="k" * 32, modules=["delegation"], module_versions={"delegation": version}
    )
    with ExitStack() as resources:
        backend = Backend(Settings(config, folder, world_url=""), {"delegation": OWNERS[0]}, Build(), resources)
        return [backend.handle(each, Identity("tenant", "analyst"), Trace.below()) for each in calls]


def test_what_was_stored_under_the_first_version_replays_under_the_second(tmp_path):
    token = Samples(1).secret(SecretKind.GITHUB_TOKEN).text
    old = delegation.remember(idempotency_key="k", scope="skill", text=f"{token} fp-secret-1", source="here")
    entry, archive = answers(tmp_path, "1.0", old, delegation.export_all())

    assert entry.text == f"{token} [redacted]"
    assert {"evidence", "skill_name"}.isdisjoint(json.loads(archive.model_dump_json())["records"][0])
    assert answers(tmp_path, "2.0", old) == [entry]
    with pytest.raises(Refusal, match="key_conflict"):
        answers(tmp_path, "2.0", old.but(text="Other words."))


def test_only_the_second_version_refuses_an_imported_task_in_another_repository(tmp_path, tmp_path_factory):
    opening = (delegation.open_project(idempotency_key=n, title=n, workspace="main", repository=n) for n in "ab")
    site, docs = answers(tmp_path, "1.0", *opening)
    task = delegation.open_task(idempotency_key="t", project_id=site.id, brief="", assignees=[])
    task, archive = answers(tmp_path, "1.0", task, delegation.export_all())
    archive.records[-1] = task.model_copy(update={"repository_id": docs.repository_id})
    importing, empty = delegation.import_all(archive=archive), tmp_path_factory.mktemp("empty")

    with pytest.raises(Refusal, match="not one of its project's"):
        answers(empty, "2.0", importing)
    assert answers(empty, "1.0", importing, delegation.export_all())[1] == archive
