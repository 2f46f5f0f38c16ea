"""What the official source does not establish is no evidence."""

from contextlib import AbstractContextManager
from datetime import date, timedelta
from urllib.parse import urlencode

from freezeproof.checks import HttpReply, Stage, call, check
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.records import Defect, Failure, Limitation, Posture, Standing, Verdict
from freezeproof_packs.research.contracts.world import MAX_DOCUMENT_BYTES, Hit
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import BROKEN, Run, fetching, lead, quoting, words_of
from freezeproof_packs.research.scenarios.world import Mirror, OfficialSource, Recall

_DAY = timedelta(days=1)


@check("research.as-of-date")
def only_the_text_of_the_day_is_evidence(s: Stage) -> None:
    s.world(Recall).hits = []
    official, eve = s.world(OfficialSource), law.AMENDED - _DAY
    todays = Run(s, as_of=law.AMENDED).gathered()
    s.expect("an amendment is the text from its first day", todays.words(), equals=words_of(law.ACT))
    s.expect("it stands as in force", [each.standing for each in todays.dossier().sources], equals=[Standing.IN_FORCE])

    official.library.remove(law.OLD_ACT)
    run = _expect_unverified(s, "today's text is not passed off as that of an earlier day", eve)
    draft = quoting(todays.span_ids(law.RULE)[0], law.RULE.text)
    run.under("not-passed-off").expect_blocked(
        "today's text supports no claim about that day", draft, Defect.NO_EVIDENCE
    )
    _expect_unverified(s, "today's text is not passed off as that of a day to come", s.now().date() + 30 * _DAY)

    official.library = [law.ACT.model_copy(update={"in_force_from": None})]
    _expect_unverified(s, "a text with no date is not passed off as that of the day", law.AS_OF)
    official.library = [law.OLD_ACT]
    _expect_unverified(s, "a text is not passed off as in force on the day of its repeal", law.AMENDED)

    official.library = list(law.LIBRARY)
    run = Run(s, as_of=law.AMENDED, leads=[lead(law.ACT), lead(law.JUDGMENT)]).gathered()
    s.clause("not-passed-off").expect("a later judgment is no law of the day", run.words(), equals=words_of(law.ACT))
    run = Run(s, as_of=eve).gathered()
    s.expect("once it can be verified, the old text is the evidence", run.words(), equals=words_of(law.OLD_ACT))
    s.expect("it stands as repealed", [each.standing for each in run.dossier().sources], equals=[Standing.REPEALED])
    run.expect_verdict("it supports a claim about its own day", Verdict.VALIDATED, run.ready(law.OLD_RULE))


def _expect_unverified(s: Stage, words: str, as_of: date) -> Run:
    run = Run(s, as_of=as_of).gathered()
    s.clause("not-passed-off").expect(words, run.words(), equals=[])
    s.call(run.look_up(lead(law.ACT)))
    s.clause("not-passed-off").expect("nor does a look-up pass it off", run.words(), equals=[])
    run.analysed("no-such-span")
    finalization = run.finalized()
    s.expect(
        "the finalization says that the day is unverified", Limitation.AS_OF_UNVERIFIED, one_of=finalization.limitations
    )
    s.expect("with no text of the day only a refusal is allowed", finalization.posture, equals=Posture.REFUSAL_ONLY)
    return run


@check("research.official-source-fails")
def a_bad_answer_makes_no_evidence(s: Stage) -> None:
    judgment = law.JUDGMENT.model_dump_json().encode()
    query = urlencode({"identifier": law.JUDGMENT.identifier, "as_of": law.AS_OF})
    mirror = f"/{Mirror.name}/document"

    def answering(reply: HttpReply, times: int | None = None) -> AbstractContextManager[None]:
        return s.answer(fetching(law.JUDGMENT), reply, times=times)

    as_statute = law.JUDGMENT.model_copy(update={"passages": [law.EXCEPTION]}).model_dump_json().encode()
    for what, failures, reply in (
        ("too large", [Failure.TOO_LARGE], HttpReply(200, judgment.ljust(MAX_DOCUMENT_BYTES + 1))),
        ("cut short", BROKEN, HttpReply(200, judgment[:-20])),
        ("a web page", [Failure.MALFORMED], HttpReply(200, b"<h1>Closed for the holidays</h1>", "text/html")),
        ("another text", [Failure.MALFORMED], HttpReply(200, law.DECISION.model_dump_json().encode())),
        ("a judgment with provisions", [Failure.MALFORMED], HttpReply(200, as_statute)),
        ("an error", BROKEN, HttpReply(500, judgment)),
        (
            "a redirect off the list",
            [Failure.OFF_ALLOW_LIST],
            HttpReply(302, headers={"location": f"{mirror}?{query}"}),
        ),
    ):
        with answering(reply):
            run = Run(s).gathered()
        _expect_failed(run, f"an answer that is {what}", *failures)

    recall = s.world(Recall)
    for locator in (mirror, f"{world.OFFICIAL.prefix}/..{mirror}"):
        recall.hits = [Hit(identifier=law.JUDGMENT.identifier, text=law.HOLDING.text, locator=locator)]
        _expect_failed(Run(s).gathered(), "a hit that points off the list", Failure.OFF_ALLOW_LIST)
    recall.hits = []
    run = Run(s).gathered()
    s.call(run.look_up(lead(law.JUDGMENT, locator=mirror)))
    _expect_failed(run, "a look-up that points off the list", Failure.OFF_ALLOW_LIST)

    recall.hits = [Hit(identifier=law.JUDGMENT.identifier, text="", locator=world.document.path)]
    for what, reply in (
        ("of the largest size", HttpReply(200, judgment.ljust(MAX_DOCUMENT_BYTES))),
        ("behind a redirect within the list", HttpReply(302, headers={"location": f"{world.document.path}?{query}"})),
    ):
        with answering(reply, times=1):
            run = Run(s).gathered()
        s.expect(f"a document {what} is evidence", run.words(), equals=words_of(law.ACT, law.JUDGMENT))

    with s.cut(fetching(law.JUDGMENT).after):
        run = Run(s).gathered()
    _expect_failed(run, "an answer that is lost on the wire", *BROKEN)

    with s.cut(call(world.history).before):
        run = Run(s).gathered().under("qualified-or-blocked")
    searched = run.expect_verdict("a search that fails qualifies the answer", Verdict.QUALIFIED, run.ready())
    s.expect("it says that a search failed", searched.limitations, equals=[Limitation.SEARCH_FAILED])

    recall.hits = []
    with s.cut(fetching(law.ACT).before):
        run = Run(s).gathered().under("qualified-or-blocked")
    s.clause("no-evidence").expect("a source that cannot be reached makes no evidence", run.words(), equals=[])
    run.analysed("no-such-span")
    run.finalized()
    run.expect_verdict("with no other source the answer is blocked", Verdict.BLOCKED, quoting("none", law.RULE.text))
    s.call(run.look_up(lead(law.ACT)))
    s.expect("once the source is back, it makes evidence", run.words(), equals=words_of(law.ACT))
    s.expect("its failure then limits nothing", Limitation.SOURCE_FAILED not in run.finalized().limitations)


@check("research.official-source-fails", limits={"remote_timeout_ms": 1500})
def a_source_that_stalls_is_given_up(s: Stage) -> None:
    run = Run(s, leads=[]).gathered(["recall", "history"])
    verify = run.perform("verify")
    with s.hold(fetching(law.JUDGMENT).after, times=None) as held:
        verifying = s.start(verify)
        held.reached()
        s.expect("the backend stops waiting for a source that stalls", verifying.finishes())
    s.succeeded(verify, verifying.result())
    act = s.call(run.look_up(lead(law.ACT)))
    s.require("the text that was not held came within the time limit", act.failure is not Failure.TIMED_OUT)
    _expect_failed(run, "an answer that comes too late", Failure.TIMED_OUT)


def _expect_failed(run: Run, what: str, *failures: Failure) -> None:
    """The judgment could not be had, for any one of these reasons, and the act could."""
    s = run.s
    s.clause("no-evidence").expect(f"{what} makes no evidence", run.words(), equals=words_of(law.ACT))
    validation = s.call(run.validate(run.ready()))
    limited = [Verdict.QUALIFIED, Verdict.BLOCKED]
    s.clause("qualified-or-blocked").expect("the answer is qualified or blocked", validation.verdict, one_of=limited)
    s.expect("it says that a source failed", Limitation.SOURCE_FAILED, one_of=validation.limitations)
    s.expect("the source that is off the allow-list gets nothing", len(s.calls(Mirror)), equals=0)
    named = [each.failure for each in run.dossier().candidates if each.identifier == law.JUDGMENT.identifier]
    s.expect("the candidate names the failure", named, one_of=[[each] for each in failures])
