import json
import re

import pytest

from commands import freezeproof
from freezeproof import UsageError
from freezeproof._contracts.diffing import diff
from freezeproof._contracts.exporting import comparable, export, pack_named, pack_of, published, read_export
from freezeproof._contracts.narrowing import parties_of
from freezeproof._contracts.reach import Reach


@pytest.fixture(scope="module")
def effects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    freezeproof("contracts", "export", folder, "--module", "effects")
    return folder


def dangling(files):
    return [
        name
        for file, document in files.items()
        if file.endswith("openapi.json")
        for name in re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))
        if name not in document["components"]["schemas"]
    ]


def test_it_has_one_module_with_its_peers_and_the_services_that_it_may_call(effects):
    files = read_export(effects)

    assert parties_of(files["openapi.json"]) == set(files["lifecycles.json"]) == {"effects"}
    assert parties_of(files["peers.openapi.json"]) == set(pack_named(None).modules) - {"effects"}
    assert parties_of(files["world.openapi.json"]) == {"policy", "tools", "vault"}
    assert set(files["requirements.json"]) == {row.id for row in pack_named(None).rows_of("effects")}
    assert {name.split("/")[1] for name in files if name.count("/") == 2} == {"effects"}
    assert dangling(files) == []


def test_a_pack_s_module_brings_what_it_needs_of_the_core():
    files, whole = published(pack_of("research"), "research"), published(pack_of("research"))

    assert {"control.openapi.json", "schemas/Config.json"} <= set(files)
    assert parties_of(files["peers.openapi.json"]) == set(pack_named(None).modules)
    assert {"recall", "vault"} <= parties_of(files["world.openapi.json"])
    assert dangling(files) == []
    assert diff(*comparable(files, whole)) == diff(*comparable(whole, files)) == []


def test_what_was_not_exported_is_neither_removed_nor_new(effects):
    part, whole = read_export(effects), json.loads(json.dumps(published(pack_named(None))))
    assert diff(*comparable(whole, part)) == diff(*comparable(part, whole)) == []
    assert ": 0 compatible, 0 breaking." in freezeproof("contracts", "diff", effects)

    del whole["openapi.json"]["paths"]["/v1/effects/cancel"], whole["openapi.json"]["paths"]["/v1/domain/matter"]
    del whole["world.openapi.json"]["paths"]["/tools/lookup"]

    changes = diff(*comparable(part, whole))
    assert [(each.where, each.what) for each in changes] == [
        (name, "the operation was removed") for name in ("effects.cancel", "tools.lookup")
    ]
    assert {Reach(*comparable(part, whole)).of(each).modules for each in changes} == {frozenset({"effects"})}


def test_a_folder_keeps_its_module_and_no_other_export_is_cut_down(effects, tmp_path):
    before, pack = read_export(effects), pack_of("pipeline")
    export(pack, tmp_path)

    export(pack_named(None), effects)

    assert read_export(effects) == before
    with pytest.raises(UsageError, match="holds an export of the module effects"):
        export(pack_named(None), effects, module="domain")
    with pytest.raises(UsageError, match="holds an export of a whole pack"):
        export(pack, tmp_path, module="pipeline")
    with pytest.raises(UsageError, match="different modules, domain and effects"):
        comparable(before, {"index.json": {"module": "domain"}})
