"""`contracts diff` shows every changed word, and whom it touches."""

import json
import shutil
import zipfile

import pytest

from commands import ROOT, freezeproof
from freezeproof._contracts.changes import marked
from freezeproof._contracts.diffing import diff
from freezeproof._contracts.exporting import read_export
from freezeproof._contracts.reach import Reach

CORE = ROOT / "contracts/freezeproof_contracts/published/1.0"
AUDIT = ROOT / "scenarios/freezeproof_packs/audit/published/1.0"
RELEASED = ROOT / "tests/released/0.1.0"
PROSE = {"description", "summary", "title", "situation", "must_hold", "x-key-namespaces", "x-leases"}


def texts(node, key=None):
    """The container and the place of every piece of prose."""
    for place, value in node.items() if isinstance(node, dict) else enumerate(node):
        name = place if isinstance(node, dict) else key
        if isinstance(value, dict | list):
            yield from texts(value, name)
        elif isinstance(value, str) and name in PROSE:
            yield node, place


@pytest.mark.parametrize("folder", [CORE, *sorted(AUDIT.parent.parent.parent.glob("*/published/1.0"))])
def test_no_text_of_an_export_can_change_unseen(folder):
    old, new = read_export(folder), read_export(folder)
    places = [each for name, file in new.items() if name != "hash-vectors.json" for each in texts(file)]
    for number, (node, place) in enumerate(places):
        node[place] += f" mark{number}"
    changes = diff(old, new)
    shown = {word.strip(";") for each in changes for word in each.wording[1].split()}
    assert len(places) > 100
    assert [node[place] for number, (node, place) in enumerate(places) if f"mark{number}" not in shown] == []
    assert {each.kind for each in changes} == {"reworded"}


def changed(edit, folder=CORE):
    old, new = read_export(folder), read_export(folder)
    edit(new)
    return {change: Reach(old, new).of(change) for change in diff(old, new)}


def test_a_shape_that_is_renamed_and_reworded_is_still_compared():
    def edit(export):
        document = export["openapi.json"]
        document["components"]["schemas"]["domain.reply.Matter"]["properties"]["title"]["description"] = "Other."
        export["openapi.json"] = json.loads(json.dumps(document).replace('domain.reply.Matter"', 'domain.reply.Case"'))

    assert [(each.where, each.wording[1]) for each in changed(edit)] == [("Matter.title", "Other.")]


def test_a_text_that_stands_in_many_places_is_one_change_for_all_their_modules():
    def edit(export):
        export |= json.loads(json.dumps(export).replace("The key was used before", "The key was never used"))

    ((change, touched),) = changed(edit).items()
    assert change.where == "refusal key_conflict"
    assert {"domain", "effects", "runtime"} <= touched.modules


def test_line_breaks_are_no_rewording_but_another_example_of_a_hash_is():
    def edit(export):
        row = export["requirements.json"]["effects.reply-lost"]
        row["must_hold"] = row["must_hold"].replace(" ", "\r\n ")
        export["hash-vectors.json"]["text"]["input"]["text"] = "Other."

    assert [(each.where, each.kind) for each in changed(edit)] == [("hash text", "reworded")]


def test_a_row_touches_itself_and_the_modules_that_it_involves_or_involved():
    involved = read_export(CORE)["requirements.json"]["system.store-crash"]["involves"]
    (touched,) = changed(lambda e: e["requirements.json"]["system.store-crash"].update(involves=["domain"])).values()
    assert (touched.rows, touched.modules) == ({"system.store-crash"}, set(involved))


@pytest.mark.parametrize(
    "edit",
    [
        lambda e: e["openapi.json"]["paths"]["/v1/effects/dispatch"]["post"].update(summary="Send it twice."),
        lambda e: e["openapi.json"]["paths"].pop("/v1/effects/dispatch"),
        lambda e: e["lifecycles.json"]["effects"]["action"]["states"].append("lost"),
        lambda e: e["schemas/effects/PreparedAction.json"].update(description="Other."),
        lambda e: e.pop("schemas/effects/PreparedAction.json"),
    ],
)
def test_any_other_part_of_a_module_touches_all_the_rows_that_the_module_needs(edit):
    rows = read_export(CORE)["requirements.json"]
    (touched,) = changed(edit).values()
    assert touched.modules == {"effects"}
    assert touched.rows == {id for id, row in rows.items() if id.startswith("effects.") or "effects" in row["involves"]}


def test_what_is_shared_touches_every_module():
    (touched,) = changed(lambda e: e["schemas/Config.json"].update(description="Other.")).values()
    assert touched.rows == set(read_export(CORE)["requirements.json"])


def test_changed_words_are_marked_and_the_texts_stay_whole():
    old, new = marked("It is never sent again, 绝不", "It is freely posted again, 绝不")
    assert old == [("It is ", False), ("never sent", True), (" again, 绝不", False)]
    assert new == [("It is ", False), ("freely posted", True), (" again, 绝不", False)]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(AUDIT, tmp_path / "new export")


@pytest.mark.slow
def test_a_rewording_fails_only_for_a_frozen_module_in_a_status_file_that_is_named(copy, tmp_path):
    rows = json.loads((copy / "requirements.json").read_text("utf-8"))
    id = next(iter(rows))
    rows[id]["must_hold"] += " \x1b[2J[red]or not"
    (copy / "requirements.json").write_text(json.dumps(rows, indent=1).replace("\n", "\r\n"), encoding="utf-8-sig")
    command = ("contracts", "diff", AUDIT, copy)

    said = freezeproof(*command, cwd=tmp_path)
    assert f"reworded   {id}: its must_hold changed" in said
    assert "{+ \\x1b[2J[red]or not+}" in said
    assert "1 reworded" in said and "FROZEN" not in said

    shutil.copy(RELEASED / "freeze.toml", tmp_path)
    assert f"touches: {id}, a requirement of audit (FROZEN: audit)" in freezeproof(*command, cwd=tmp_path)
    assert "Frozen modules touched: audit" in freezeproof(*command, "--status", "freeze.toml", cwd=tmp_path, status=1)
    assert "FROZEN" not in freezeproof("contracts", "diff", AUDIT, AUDIT, "--status", "freeze.toml", cwd=tmp_path)

    (tmp_path / "freeze.toml").write_text("not TOML")
    assert "the status file cannot be read" in freezeproof(*command, cwd=tmp_path)
    assert "freeze.toml" in freezeproof(*command, "--status", "freeze.toml", cwd=tmp_path, status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("requirements.json", '{"audit.row": 7}'),
        ("lifecycles.json", "[[]]"),
        ("openapi.json", '{"paths": {}}'),
        ("hash-vectors.json", "{"),
        ("index.json", '{"format": "freezeproof.contracts/1", "files": ["a\\u0000b"]}'),
    ],
)
def test_a_damaged_export_gets_a_message(copy, file, content):
    (copy / file).write_text(content)
    assert "`contracts export`" in freezeproof("contracts", "diff", AUDIT, copy, status=2)


@pytest.mark.slow
@pytest.mark.parametrize("pack", ["core", "audit", "delegation", "pipeline", "research"])
def test_an_export_of_the_first_release_is_still_compared(pack, tmp_path):
    with zipfile.ZipFile(RELEASED / "contracts.zip") as kept:
        kept.extractall(tmp_path)
    assert " 0 breaking" in freezeproof("contracts", "diff", pack, cwd=tmp_path)
