"""Each writing operation of the pipeline, killed at every boundary. Only `approve` and `analyze` ask a model."""

from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.directing import PROPOSER
from freezeproof_packs.pipeline.contracts.operations import WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType, Policy, Route, StepKind
from freezeproof_packs.pipeline.scenarios import directed, given, outages
from freezeproof_packs.pipeline.scenarios.given import DRAFT, FLAW, PREMISE, TASK_SHEET, Book, Run, piece
from freezeproof_scenarios.model_gateway import given as gateway

_POLICY = Policy(routes=[Route(step=StepKind.DRAFT, role="poet")])


def _records(book: Book) -> dict[str, object]:
    s, runs = book.s, book.s.items(pipeline.runs(book_id=book.id))
    return {
        "artifacts": book.artifacts(),
        "tickets": s.items(pipeline.tickets(book_id=book.id)),
        "runs": runs,
        "screens": [Run(s, each.id).screens() for each in runs],
    }


def _write(book: Book, call: Call[Any], *, starts_work: bool = False) -> Write:
    return Write(call, lambda: _records(book), waits_for=("model-gateway",), starts_work=starts_work)


def _waiting(s: Stage) -> tuple[Book, Run]:
    """At the gate of its task sheet."""
    book = given.book(s, piece(TASK_SHEET, 1))
    run = book.start(approvals=[TASK_SHEET, DRAFT])
    given.work(s)
    return book, run


def _open_book(s: Stage) -> Write:
    """No list shows books, so one can be read only once a reply has named it."""

    def artifacts() -> object:
        own = (each for each in s.acknowledged() if each.tenant == s.tenant)
        ids = dict.fromkeys(each.reply.id for each in own if each.call.operation is pipeline.open_book)
        return [Book(s, id).artifacts() for id in ids]

    return Write(given.opening(s, piece(TASK_SHEET, 1), chapters=2), artifacts)


def _edit(s: Stage) -> Write:
    """It replaces a version, makes another stale, and withdraws a gate."""
    book, _ = _waiting(s)
    return _write(book, book.editing(PREMISE, 1, given.prose("a calmer night")))


def _start(s: Stage) -> Write:
    book = given.book(s, piece(TASK_SHEET, 1), chapters=2)
    return _write(book, book.starting(last_chapter=1, approvals=[TASK_SHEET]), starts_work=True)


def _steer(s: Stage) -> Write:
    """It ends the run, and withdraws its gate."""
    book, run = _waiting(s)
    return _write(book, run.command("cancel"))


def _approve(s: Stage) -> Write:
    gateway.model(s, WRITER, roles=[WRITER])
    s.world(Models).script(WRITER, text=given.prose("a draft"))
    book, run = _waiting(s)
    gates = run.open_gates()
    s.require("the run waits at a gate", gates)
    return _write(book, run.approval(gates[0]), starts_work=True)


def _inspire(s: Stage) -> Write:
    """The idea needs an approval, so its run asks no model."""

    def records() -> object:
        own = (each for each in s.acknowledged() if each.tenant == s.tenant)
        ids = dict.fromkeys(each.reply.book_id for each in own if each.call.operation is directing.inspire)
        return [_records(Book(s, id)) for id in ids]

    return Write(directed.inspiring(s, approvals=[ArtifactType.IDEA], policy=_POLICY), records, starts_work=True)


def _revise(s: Stage) -> Write:
    """A person wrote the titles, so their repair stops at a gate."""
    book = directed.book(s, piece(ArtifactType.TITLES))
    run = book.start(approvals=[PREMISE])
    given.work(s)
    revise = directed.revising(run, book.heads()[ArtifactType.TITLES, 0], "repair_titles")
    return _write(book, revise.but(note=given.prose("shorter")), starts_work=True)


def _confirm(s: Stage) -> Write:
    directed.model(s, PROPOSER, directed.proposal(1))
    book, run = directed.inspired(s, approvals=[PREMISE])

    def records() -> object:
        return {**_records(book), "book": s.call(directing.book(book_id=book.id))}

    return Write(directed.confirming(run, 2), records, starts_work=True)


def _set_policy(s: Stage) -> Write:
    """It withdraws a gate."""
    book = given.book(s, piece(TASK_SHEET, 1))
    run = book.start(policy=Policy(max_chapters=0))
    given.work(s)
    return _write(book, directing.set_policy(idempotency_key=s.key(), run_id=run.id, policy=_POLICY))


def _analyze(s: Stage) -> Write:
    directed.analyst(s)
    book, run = _waiting(s)
    analyze = directed.analyzing(run, edit_id=book.heads()[TASK_SHEET, 1].id, question="What now?")
    return Write(analyze, lambda: {"analyses": directed.analyses(run)}, waits_for=("model-gateway",), starts_work=True)


def _populate(s: Stage) -> None:
    """Two drafts fail review, which gives steps, tickets and gates. A second run has the third chapter."""
    given.models(s)
    book = given.book(s, *(piece(DRAFT, n, given.faulty(FLAW)) for n in (1, 2)), piece(TASK_SHEET, 3), chapters=3)
    book.edit(PREMISE)
    run = book.start(kind="takeover", last_chapter=2)
    book.start(first_chapter=3, approvals=[TASK_SHEET])
    given.work(s)
    run.go()
    if s.speaks(V2, "pipeline"):
        directed.analyst(s)
        for _ in range(2):
            s.call(directed.analyzing(run))
        given.work(s)


SWEEP = sweep(
    "pipeline.restart-from-artifacts",
    {
        pipeline.open_book: _open_book,
        pipeline.edit: _edit,
        pipeline.start: _start,
        pipeline.steer: _steer,
        pipeline.approve: _approve,
        directing.inspire: _inspire,
        directing.revise: _revise,
        directing.confirm: _confirm,
        directing.set_policy: _set_policy,
        directing.analyze: _analyze,
    },
    populate=_populate,
    failures=outages.FAILURES,
)
