"""Requests that no row sends: bad places, repeated keys and other tenants. No worker runs, so no model is called."""

import json
import uuid

import pytest
from fastapi.testclient import TestClient

from freezeproof_contracts.identity import Identity
from freezeproof_packs.pipeline.contracts.contract import CONTRACT
from freezeproof_reference.app import create_app

KEY = "k" * 32
BOOK = {"title": "灯塔", "premise": "A light goes out.", "chapter_premises": ["The storm.", "The morning."]}


@pytest.fixture(scope="module")
def send(tmp_path_factory):
    def send(name, tenant="tenant", **fields):
        operation = next(each for each in CONTRACT.operations if each.name == name)
        headers = {"authorization": f"Bearer {Identity(tenant, 'author').token(KEY)}"}
        payload = {"json": {"idempotency_key": uuid.uuid4().hex, **fields}} if operation.writes else {"params": fields}
        return client.request(operation.method, operation.path, headers=headers, **payload).json()

    config = {"instance_id": "a", "identity_key": KEY, "workers_run": False, "modules": ["pipeline"]}
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FREEZEPROOF_DATABASE_URL", raising=False)
        patch.setenv("FREEZEPROOF_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("FREEZEPROOF_WORLD_URL", "unused")
        patch.setenv("FREEZEPROOF_CONFIG", json.dumps(config))
        with TestClient(create_app()) as client:
            yield send


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"type": "draft", "chapter": 3}, "no chapter 3"),
        ({"type": "draft"}, "give `chapter`"),
        ({"type": "outline", "chapter": 1}, "leave `chapter` out"),
        ({"type": "review", "chapter": 1}, "only a step"),
        ({"type": "premise", "chapter": 1}, "given twice"),
    ],
)
def test_a_book_with_a_bad_place_is_refused_whole(send, place, cause):
    refusal = send("open_book", idempotency_key=cause, **BOOK, existing=[{**place, "text": "Words."}])

    assert refusal["code"] == "bad_place"
    assert cause in refusal["detail"]
    assert send("open_book", idempotency_key=cause, **BOOK)["chapters"] == 2


@pytest.mark.parametrize(
    "chapters", [{"first_chapter": 3}, {"last_chapter": 3}, {"first_chapter": 2, "last_chapter": 1}]
)
def test_a_run_stays_within_the_book(send, chapters):
    book_id = send("open_book", **BOOK)["id"]

    assert send("start", book_id=book_id, budget_id="budget", **chapters)["code"] == "bad_place"
    assert send("runs", book_id=book_id)["items"] == []


def test_a_key_replays_its_own_input_alone(send):
    book_id = send("open_book", **BOOK)["id"]
    text = "\ufeff第一章\r\n\r\nIt rained. "
    writes = {
        "open_book": (BOOK, {"title": "Another"}),
        "start": ({"book_id": book_id, "budget_id": "budget"}, {"last_chapter": 1}),
        "edit": (
            {"book_id": book_id, "type": "draft", "chapter": 1, "expected_version": 0, "text": text},
            {"text": "x"},
        ),
    }
    for name, (fields, change) in writes.items():
        first = send(name, idempotency_key=name, **fields)
        assert send(name, idempotency_key=name, **fields) == first
        assert send(name, idempotency_key=name, **fields | change)["code"] == "key_conflict"
    assert send("content", artifact_id=first["id"])["text"] == text


def test_another_tenant_finds_nothing(send):
    book = {"book_id": send("open_book", **BOOK)["id"]}
    run = {"run_id": send("start", **book, budget_id="budget")["run_id"]}
    calls = {
        **dict.fromkeys(["runs", "tickets", "artifacts"], book),
        **dict.fromkeys(["progress", "commands", "steps", "events", "gates"], run),
        "content": {"artifact_id": send("artifacts", **book)["items"][0]["id"]},
        "edit": {**book, "type": "premise", "expected_version": 1, "text": "Mine."},
        "steer": {**run, "kind": "cancel"},
    }
    for name, fields in calls.items():
        assert send(name, "other", **fields)["code"] == "not_found", name
        assert "code" not in send(name, **fields), name


@pytest.mark.parametrize(
    ("directed", "piece", "code", "cause"),
    [
        (None, {"type": "volumes"}, "bad_place", "only a directed book"),
        (True, {"type": "volumes", "chapter": 1}, "bad_place", "takes no `chapter`"),
        (True, {"type": "context"}, "bad_place", "needs a `chapter`"),
        (True, {"type": "state", "chapter": 1}, "bad_place", "cannot write"),
        (True, {"type": "note"}, "bad_place", "cannot write"),
        (True, {"type": "idea"}, "bad_place", "`inspire`"),
        (True, {"type": "payoffs"}, "not_payoffs", "Invalid JSON"),
        (True, {"type": "payoffs", "text": '{"payoffs": [{"what": "x"}]}'}, "not_payoffs", "payoffs.0.planted_in"),
    ],
)
def test_a_place_of_a_directed_book_is_refused_with_its_cause(send, directed, piece, code, cause):
    refusal = send("open_book", **BOOK, directed=directed, existing=[{"text": "Words.", **piece}])

    assert refusal["code"] == code
    assert cause in refusal["detail"]


def test_payoffs_may_be_saved_as_an_editor_saves_them(send):
    text = '\ufeff{\r\n  "payoffs": []\r\n}\r\n'

    assert "code" not in send("open_book", **BOOK, directed=True, existing=[{"type": "payoffs", "text": text}])


def test_a_revision_or_an_analysis_names_an_artifact_that_fits(send):
    drafts = [{"type": "draft", "chapter": chapter, "text": "Words."} for chapter in (1, 2)]
    book_id, other = (send("open_book", **BOOK, directed=True, existing=drafts)["id"] for _ in range(2))
    run = {"run_id": send("start", book_id=book_id, kind="takeover", budget_id="budget", last_chapter=1)["run_id"]}
    *_, first, second = (each["id"] for each in send("artifacts", book_id=book_id)["items"])
    foreign = send("artifacts", book_id=other)["items"][-2]["id"]

    def revise(artifact_id, kind="quality_repair"):
        return send("revise", **run, artifact_id=artifact_id, kind=kind, note="Shorter.").get("code")

    assert [revise(foreign), revise(second), revise(first, "repair_titles")] == ["not_found", "bad_place", "bad_place"]
    assert send("analyze", **run, edit_id=foreign)["code"] == "not_found"
    assert send("inspect", **run, chapter=2)["code"] == "bad_place"
    assert [revise(first), revise(first)] == [None, "wrong_state"]


def test_a_key_of_open_book_does_not_answer_for_inspire(send):
    send("open_book", idempotency_key="shared", **BOOK)

    assert (
        send("inspire", idempotency_key="shared", idea="A light.", chapters=1, budget_id="b")["code"] == "key_conflict"
    )
