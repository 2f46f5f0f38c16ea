"""Where a run waits for a person: approvals, and reviews that go on failing."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import ROLE_REQUIRED, WRONG_STATE
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import CommandKind, Status, StepState, TicketState
from freezeproof_packs.pipeline.scenarios import given
from freezeproof_packs.pipeline.scenarios.given import BLOT, CHAPTER, DRAFT, FLAW, REVIEW, TASK_SHEET, piece


@check("pipeline.approval-opens-one-gate")
def an_approval_passes_one_gate_once(s: Stage) -> None:
    once, others = s.clause("passes-once"), s.clause("next-still-waits")
    given.models(s)
    book = given.book(s, piece(TASK_SHEET, 1), piece(TASK_SHEET, 2), chapters=2)
    run = book.start(approvals=[TASK_SHEET, DRAFT])
    given.work(s)

    def waits(words: str, *places: given.Slot) -> None:
        gates, progress = run.open_gates(), run.progress()
        heads = {head.id: place for place, head in book.heads().items()}
        stopped = sorted(heads.get(each.artifact_id, ("a replaced version", 0)) for each in gates)
        others.expect(words, stopped, equals=sorted(places))
        s.require("the run has a gate to wait at", gates)
        running = [each for each in run.steps() if each.state is StepState.RUNNING]
        s.clause("waiting-not-running").expect(
            "waiting is not shown as running",
            {"status": progress.status, "active commands": run.active(), "running steps": running},
            equals={"status": Status.WAITING, "active commands": [], "running steps": []},
        )
        if progress.status is Status.WAITING:
            offer = progress.next_action.model_dump(include={"command", "gate_id"})
            s.expect(
                "the oldest open gate is offered",
                offer,
                equals={"command": CommandKind.APPROVE, "gate_id": gates[0].id},
            )

    waits("each chapter waits at its gate", (TASK_SHEET, 1), (TASK_SHEET, 2))
    run.go()
    waits("a continue passes no gate", (TASK_SHEET, 1), (TASK_SHEET, 2))
    first = run.gate_at(book.heads()[TASK_SHEET, 1])
    approval = run.approval(first)
    s.as_(roles=[]).refused("only an approver approves", approval, ROLE_REQUIRED)
    others.expect("no step is taken before the approval", run.taken(), equals=[])
    others.expect("and no model is asked", given.asked(s), equals=[])

    command = s.call(approval)
    given.work(s)
    once.expect("the approved gate is passed", run.taken().count(("draft", 1)), equals=1)
    waits("the next gate, and the other chapter's, still wait", (DRAFT, 1), (TASK_SHEET, 2))
    before, asked = run.screens(), given.asked(s)
    once.expect("a repeat returns the same command", once.call(approval).id, equals=command.id)
    once.refused("the gate cannot be approved again", run.approval(first), WRONG_STATE)
    given.work(s)
    once.expect("neither moves the run", run.screens(), equals=before)
    once.expect("nor asks a model", given.asked(s), equals=asked)
    others.expect("only the approved step was taken", run.taken(), equals=[("draft", 1)])
    s.expect("its model was asked once", asked, equals=[WRITER])

    book.edit(TASK_SHEET, 1)
    run.go()
    waits("the approval does not pass the next version", (TASK_SHEET, 1), (TASK_SHEET, 2))
    for type in (TASK_SHEET, DRAFT):
        run.approve(run.gate_at(book.heads()[type, 1]))
    waits("with its own gates approved, a chapter goes on alone", (TASK_SHEET, 2))
    s.expect("that chapter is committed", (CHAPTER, 1) in book.heads())


@check("pipeline.failure-is-local")
def a_failed_review_stops_one_chapter(s: Stage) -> None:
    ticketed, once, person = map(s.clause, ("repair-ticket", "one-repair", "then-a-person"))
    given.models(s)
    sheets = (piece(TASK_SHEET, n, given.prose(words)) for n, words in enumerate((FLAW, "sound", BLOT), 1))
    book = given.book(s, *sheets, chapters=3)
    run = book.start()

    def steps_of(chapter: int) -> list[str]:
        return [kind for kind, number in run.taken() if number == chapter]

    def tickets_of(chapter: int) -> list[dict[str, object]]:
        found = (each for each in s.items(pipeline.tickets(book_id=book.id)) if each.chapter == chapter)
        return [each.model_dump(include={"state", "repair_id"}) for each in found]

    def asks_a_person(words: str) -> None:
        run.under("then-a-person").stops_at(words, "failed_review", book.heads()[REVIEW, 1])

    s.step("pipeline", max_steps=30)  # Bounded, since a backend that repairs without end would never be idle.
    once.expect("a chapter is repaired once at most", steps_of(1).count("repair"), at_most=1)
    s.require("the repairs come to an end", steps_of(1).count("repair") <= 1)
    given.work(s)
    heads, repaired = book.heads(), ["draft", "review", "repair", "review"]
    s.clause("others-go-on").expect(
        "other chapters go on",
        {"the sound one": steps_of(2), "the repaired one": steps_of(3)},
        equals={"the sound one": ["draft", "review", "commit"], "the repaired one": [*repaired, "commit"]},
    )
    person.expect("a chapter that fails again is not committed", steps_of(1), equals=repaired)
    asks_a_person("then a person is asked")
    standing = [{"state": TicketState.NEEDS_PERSON, "repair_id": heads[DRAFT, 1].id}]
    ticketed.expect("the chapter that failed has one ticket, which names its repair", tickets_of(1), equals=standing)
    ticketed.expect("a chapter that passed has none", tickets_of(2), equals=[])
    reviews = [each.review_id for each in s.items(pipeline.tickets(book_id=book.id)) if each.chapter == 1]
    ticketed.expect("the ticket names the latest failed review", reviews, equals=[heads[REVIEW, 1].id])
    s.require("the repaired chapter is committed", (CHAPTER, 3) in heads)
    resolved = [{"state": TicketState.RESOLVED, "repair_id": heads[DRAFT, 3].id}]
    ticketed.expect("a repair that passes resolves its ticket", tickets_of(3), equals=resolved)
    s.expect("that repair is the chapter", book.text(heads[CHAPTER, 3]), equals=book.text(heads[DRAFT, 3]))
    once.expect("the models were asked for no more", sorted(given.asked(s)), equals=[REVIEWER] * 5 + [WRITER] * 5)

    run.send("cancel")
    run = book.start(kind="takeover")
    given.work(s)
    run.go()
    once.expect("a new run earns no second repair", run.taken(), equals=[])
    asks_a_person("a new run asks a person too")
    book.edit(DRAFT, 1, given.faulty(FLAW))
    run.go()
    once.expect("nor does a person's draft that fails", steps_of(1), equals=["review"])
    asks_a_person("a person is asked about that draft")
    ticketed.expect("the ticket is the same", tickets_of(1), equals=standing)
    run.approve(run.gate_at(book.heads()[REVIEW, 1]))
    found = {"status": run.status(), "steps": steps_of(1)}
    person.expect("a person may overrule", found, equals={"status": Status.COMPLETED, "steps": ["review", "commit"]})
    ticketed.expect(
        "that resolves the ticket", [each["state"] for each in tickets_of(1)], equals=[TicketState.RESOLVED]
    )
