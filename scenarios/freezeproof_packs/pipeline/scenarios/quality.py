"""Reviews, repairs and the steps that follow a chapter, in a directed book."""

from freezeproof.checks import Stage, check
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts.answers import Audit
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Status
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import FROM_CONTEXT, of
from freezeproof_packs.pipeline.scenarios.given import FLAW, piece, prose

_SYNC = ("continuity", "retention", "state")


@check("pipeline.failed-review-gets-a-ticket")
def chapter_five_fails_and_six_goes_on(s: Stage) -> None:
    ticketed, others = s.clause("ticket"), s.clause("book-goes-on")
    given.models(s)
    book = directed.book(s, piece(Type.CONTEXT, 5, prose(FLAW)), *directed.contexts(6), chapters=7)
    run = directed.taken_over(book, first_chapter=5, last_chapter=6)
    audit = Audit(passed=False, findings="The keeper is in two places.", also_affects=[7, 99])
    s.world(Models).script(REVIEWER, text=audit.model_dump_json(), times=1)

    directed.take(run, 5, "draft", "review")

    wanted = {"review_id": book.heads()[Type.REVIEW, 5].id, "affected_chapters": [5, 7], "remedy": "automatic_repair"}
    ticketed.expect(
        "the ticket gives the review, its scope and the remedy", directed.tickets(book, *wanted), equals={5: wanted}
    )
    others.expect("the run has not failed", run.status(), equals=Status.READY)
    directed.take(run, 5, "repair")
    ticketed.expect(
        "a repair is reviewed next", directed.tickets(book, "remedy"), equals={5: {"remedy": "review_again"}}
    )
    run.go()
    matrix = s.call(directing.matrix(run_id=run.id))
    lines = {
        each.chapter: {"needs repair": each.needs_repair, "finished": "readable" in each.done}
        for each in matrix.chapters
    }
    others.expect(
        "chapter 5 needs repair, and chapter 6 is finished",
        lines,
        equals={5: {"needs repair": True, "finished": False}, 6: {"needs repair": False, "finished": True}},
    )
    brief = {"chapter": 5, "finished": 1, "need_repair": 1, "can_continue": []}
    others.expect("the summary says so", matrix.summary.model_dump(include={*brief}), equals=brief)


@check("pipeline.second-failure-needs-a-person")
def a_person_repairs_or_takes_the_risk(s: Stage) -> None:
    waits, by_hand, risk = s.clause("waits"), s.clause("repair-by-hand"), s.clause("accept-the-risk")
    given.models(s)
    book = directed.book(s, *(piece(Type.CONTEXT, each, prose(FLAW)) for each in (1, 2)), chapters=2)
    run = book.start()

    def steps_of(chapter: int) -> list[str]:
        return [kind for kind, number in run.taken() if number == chapter]

    s.step("pipeline", max_steps=12)  # Bounded, since a backend that repairs without end would never be idle.
    tried = ["draft", "review", "repair", "review"]
    waits.expect("a chapter is repaired once at most", steps_of(1).count("repair"), at_most=1)
    s.require("the repairs come to an end", steps_of(1).count("repair") <= 1)
    given.work(s)
    found = {"steps": [steps_of(1), steps_of(2)], "status": run.status(), "tickets": directed.tickets(book, "remedy")}
    remedies = {each: {"remedy": "edit_or_accept"} for each in (1, 2)}
    waits.expect(
        "then it waits for a person", found, equals={"steps": [tried, tried], "status": "waiting", "tickets": remedies}
    )

    book.edit(Type.DRAFT, 1)
    run.go()
    by_hand.expect("an edited draft is reviewed and goes on", steps_of(1), equals=[*tried, *FROM_CONTEXT[1:]])
    draft = book.heads()[Type.DRAFT, 2]
    revise = directed.revising(run, draft, "quality_repair")
    s.call(revise)
    given.work(s)
    by_hand.expect("a quality repair is a step of its own", steps_of(2), equals=[*tried, "quality_repair", "review"])
    prompt = directed.prompts(s, WRITER)[-1]
    by_hand.expect(
        "it is made from the draft and the note", book.text(draft) in prompt and revise.payload()["note"] in prompt
    )
    repair = next((each.artifact_id for each in run.steps() if (each.kind, each.chapter) == ("repair", 2)), None)
    by_hand.expect(
        "it is not taken for the automatic repair",
        directed.tickets(book, "repair_id").get(2),
        equals={"repair_id": repair},
    )
    run.under("waits").stops_at(
        "if that fails too, a person is asked again", "failed_review", book.heads()[Type.REVIEW, 2]
    )

    run.approve(run.gate_at(book.heads()[Type.REVIEW, 2]))
    risk.expect("a person may go on with the failed draft", run.status(), equals=Status.COMPLETED)
    marked = {chapter: bool(each["risk_accepted"]) for chapter, each in directed.tickets(book, "risk_accepted").items()}
    risk.expect("only that chapter's ticket records a risk", marked, equals={1: False, 2: True})


@check("pipeline.quality-steps")
def every_judgement_is_a_step_with_an_artifact(s: Stage) -> None:
    ledger, titles = s.clause("in-the-ledger"), s.clause("titles-repaired")
    given.models(s)
    brought = piece(Type.CHAPTER, 1), piece(Type.CHAPTER, 2), piece(Type.TASK_SHEET, 3)
    book = directed.book(s, *directed.plan(), *brought, chapters=3)
    run = directed.taken_over(book)
    run.go()

    third = of(3, "context", "draft", "review", "commit", "continuity", "rolling_review", "retention", "state")
    taken = [*of(1, *_SYNC), *of(2, *_SYNC), *third, ("titles", 0)]
    ledger.expect("each is made by its own step, in order", run.taken(), equals=taken)
    heads, steps = book.heads(), {(each.kind.value, each.chapter): each for each in run.steps()}
    places = {head.id: place for place, head in heads.items()}
    needs = {
        "context": {("task_sheet", 3), *of(0, "character_rules", "world_rules")},
        "draft": {("context", 3)},
        "continuity": {("chapter", 3)},
        "retention": {("chapter", 3)},
        "state": {*of(3, "continuity", "retention")},
        "rolling_review": {("continuity", each) for each in (1, 2, 3)},
    }
    s.require("the third chapter has them all", heads.keys() & steps.keys() >= {*of(3, *needs)})
    depends = {each: {places.get(one.artifact_id) for one in heads[each, 3].dependencies} for each in needs}
    ledger.expect("each depends on the places that the contract names", depends, equals=needs)
    also = {"context": {("continuity", 2)}, "retention": {("promises", 0)}}
    read = {each: {places.get(id) for id in steps[each, 3].source_ids} for each in needs}
    ledger.expect(
        "and reads its background too", read, equals={each: needs[each] | also.get(each, set()) for each in needs}
    )
    roles = {"context": WRITER, "continuity": WRITER, "retention": REVIEWER, "rolling_review": REVIEWER}
    ledger.expect(
        "each is what its role answered when shown them",
        {each: directed.answered_by(book, steps[each, 3]) for each in roles},
        equals={each: [role] for each, role in roles.items()},
    )
    ledger.expect("the state is the continuity", book.text(heads["state", 3]), equals=book.text(heads["continuity", 3]))

    old, asked = heads[Type.TITLES, 0], given.asked(s)
    revise = directed.revising(run, old, "repair_titles")
    s.call(revise)
    titles.expect("the route asks no model", given.asked(s), equals=asked)
    given.work(s)
    found = {
        "steps": run.taken()[len(taken) :],
        "version": book.heads()[Type.TITLES, 0].version,
        "status": run.status(),
    }
    titles.expect(
        "one step mends the titles",
        found,
        equals={"steps": [("repair_titles", 0)], "version": 2, "status": "completed"},
    )
    prompt = directed.prompts(s, WRITER)[-1]
    titles.expect("from the old ones and the note", book.text(old) in prompt and revise.payload()["note"] in prompt)
