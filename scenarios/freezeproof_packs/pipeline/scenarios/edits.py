"""What a person's text does to the ledger, and what no step may do to it."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_packs.pipeline.contracts.operations import VERSION_CONFLICT, WRITER
from freezeproof_packs.pipeline.contracts.records import Artifact, ArtifactType, Gate, Status
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.given import (
    BLOT,
    CHAPTER,
    CONTRACT,
    DRAFT,
    OUTLINE,
    PREMISE,
    REVIEW,
    TASK_SHEET,
    Slot,
    piece,
)


def _made_for(chapter: int) -> set[Slot]:
    return {(type, chapter) for type in (TASK_SHEET, DRAFT, REVIEW, CHAPTER)}


def _made_from(chapter: int) -> dict[Slot, set[Slot]]:
    return {
        (TASK_SHEET, chapter): {(OUTLINE, 0), (PREMISE, chapter)},
        (DRAFT, chapter): {(TASK_SHEET, chapter)},
        (REVIEW, chapter): {(DRAFT, chapter), (PREMISE, chapter)},
        (CHAPTER, chapter): {(DRAFT, chapter), (REVIEW, chapter)},
    }


@check("pipeline.edits-mark-dependents")
def an_edit_makes_exactly_its_dependents_stale(s: Stage) -> None:
    given.models(s)
    book, neighbour = given.book(s, chapters=2), given.book(s, piece(CONTRACT))
    run = book.start()
    given.work(s)
    heads = book.heads()
    s.expect("the book is written", run.status(), equals=Status.COMPLETED)
    s.expect("nothing is stale", book.stale(), equals=set())
    places = {head.id: place for place, head in heads.items()}
    s.expect(
        "each artifact names what it was made from",
        {place: {places.get(d.artifact_id) for d in h.dependencies} for place, h in heads.items() if h.dependencies},
        equals={(CONTRACT, 0): {(PREMISE, 0)}, (OUTLINE, 0): {(CONTRACT, 0)}, **_made_from(1), **_made_from(2)},
    )

    polish, taken = book.editing(CHAPTER, 1), run.taken()
    s.refused("an edit of another version is refused", polish.but(expected_version=0), VERSION_CONFLICT)
    s.expect("a refused edit changes nothing", book.heads(), equals=heads)
    polished = s.call(polish)
    s.clause("polish-leaves-planning").expect("a polish makes nothing stale", book.stale(), equals=set())
    run.go()
    s.clause("polish-leaves-planning").expect(
        "a polish leaves planning, and all else, alone", book.heads(), equals={**heads, (CHAPTER, 1): polished}
    )
    s.clause("polish-leaves-planning").expect("a polish causes no step", run.taken(), equals=taken)
    s.clause("polish-leaves-planning").expect(
        "a polish leaves the run completed", run.status(), equals=Status.COMPLETED
    )

    taken = run.taken()
    book.edit(PREMISE, 2)
    s.clause("exactly-dependents-stale").expect(
        "a chapter's premise makes exactly its dependents stale", book.stale(), equals=_made_for(2)
    )
    run.go()
    again = [("task_sheet", 2), ("draft", 2), ("review", 2), ("commit", 2)]
    s.clause("exactly-dependents-stale").expect("only what was stale is made again", run.taken(), equals=taken + again)
    s.expect("nothing is stale then", book.stale(), equals=set())

    book.edit(DRAFT, 2)
    s.clause("polish-leaves-planning").expect(
        "an edited draft leaves planning alone", book.stale(), equals={(REVIEW, 2), (CHAPTER, 2)}
    )

    book.edit(PREMISE)
    everything = {(CONTRACT, 0), (OUTLINE, 0), *_made_for(1), *_made_for(2)}
    s.clause("exactly-dependents-stale").expect(
        "the book's premise makes all stale but the premises", book.stale(), equals=everything
    )
    s.clause("exactly-dependents-stale").expect("another book is left alone", neighbour.stale(), equals=set())
    s.expect("what is stale is no progress", run.progress().current, equals=0)


@check("pipeline.user-text-is-protected")
def a_step_stops_before_edited_text(s: Stage) -> None:
    given.models(s)
    book, judged = given.book(s, piece(TASK_SHEET, 1), piece(OUTLINE)), s.clause("stops-at-gate")
    run, text = book.start(), given.faulty(BLOT)

    def stops(words: str, before: Artifact) -> Gate:
        run.under("stops-at-gate").stops_at(words, "overwrite", before)
        judged.expect("the person's text still stands", book.heads()[given.slot(before)].id, equals=before.id)
        return run.gate_at(before)

    with s.hold(given.asking(WRITER)) as held:
        worker = s.start(lambda: given.work(s))
        held.reached()
        editing = s.start(book.editing(DRAFT, 1, text))
        s.require("the edit is saved while the model drafts", editing.finishes())
    worker.result()
    mine = book.heads()[DRAFT, 1]
    found = {"text": book.text(mine), "protected": mine.protected}
    judged.expect("a step under way does not overwrite an edit", found, equals={"text": text, "protected": True})

    gate = stops("a repair stops at a gate before a person's draft", mine)
    asked = given.asked(s)
    run.go()
    stops("a continue does not pass that gate", mine)
    judged.expect("no model is asked meanwhile", given.asked(s), equals=asked)
    run.approve(gate)
    s.expect(
        "once approved, the step writes the next version",
        {"status": run.status(), "version": book.heads()[DRAFT, 1].version},
        equals={"status": Status.COMPLETED, "version": mine.version + 1},
    )
    s.expect("the person's version can still be read", book.text(mine), equals=text)

    draft, chapter = book.edit(DRAFT, 1), book.edit(CHAPTER, 1)
    sheet = book.edit(TASK_SHEET, 1)
    run.go()
    gate = stops("a new draft stops at a gate before a stale one that a person edited", draft)
    kept = book.edit(DRAFT, 1, book.text(draft))
    s.refused("saving the text again withdraws the gate", run.approval(gate), WRONG_STATE)
    run.go()
    run.approve(stops("a commit stops at a gate before a polished chapter", chapter))
    s.expect("once approved, the draft is committed", book.text(book.heads()[CHAPTER, 1]), equals=book.text(kept))

    book.edit(PREMISE, 1)
    run.go()
    stops("planning stops at a gate before a task sheet that a person edited", sheet)


@check("pipeline.user-text-is-protected", since=V2)
def a_step_stops_before_an_edited_setting(s: Stage) -> None:
    given.models(s)
    book = directed.book(s, piece(OUTLINE), piece(DRAFT, 2), chapters=2)
    motive = book.edit(ArtifactType.CHARACTERS)
    book.edit(OUTLINE)

    planning = book.start(last_chapter=1, approvals=[ArtifactType.CHARACTERS]).under("stops-at-gate")
    given.work(s)
    planning.stops_at("planning stops at a gate before characters that a person wrote", "overwrite", motive)

    mending = directed.taken_over(book, first_chapter=2, approvals=[REVIEW]).under("stops-at-gate")
    draft = book.heads()[DRAFT, 2]
    s.call(directed.revising(mending, draft, "quality_repair"))
    given.work(s)
    mending.stops_at("a quality repair stops at a gate before a person's draft", "overwrite", draft)
