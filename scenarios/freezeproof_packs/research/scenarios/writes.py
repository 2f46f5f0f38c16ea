"""Each writing operation of the research owner, killed at every boundary."""

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Claim, IssueKind, PlannedIssue
from freezeproof_packs.research.contracts.records import Profile
from freezeproof_packs.research.scenarios import law, outages
from freezeproof_packs.research.scenarios.given import (
    PACK_KEY,
    Run,
    burden,
    element,
    importing,
    issue,
    lead,
    presented,
    starting,
)

_LEAD = lead(law.PROVISO, text="It excuses Thursdays.", claimed_official=True, locator=world.document.path)


_PLAN = {"duty": PlannedIssue(question="Is there a duty to mend?", kind=IssueKind.BASIS_OF_CLAIM)}


def _with_everything_on(s: Stage) -> None:
    """The default settings hide or refuse some writes, so the first tenant that needs one starts the backend again."""
    if research.search.name not in s.call(research.list_tools()).tools:
        later = {"pack_key": PACK_KEY, "advisor": True} if s.speaks(V2, "research") else {}
        s.require("a known profile starts", s.starts_with("research", profile=Profile.DEMO.value, **later))


def _search(s: Stage) -> Write:
    """It stores nothing."""
    _with_everything_on(s)
    return Write(research.search(query="Who mends a cloud?"), tuple)


def _start_run(s: Stage) -> Write:
    """No list shows runs, so one can be read only once a reply has named it."""

    def dossiers() -> object:
        own = (each for each in s.acknowledged() if each.tenant == s.tenant)
        ids = dict.fromkeys(each.reply.id for each in own if each.call.operation is research.start_run)
        return [s.call(research.dossier(run_id=id)) for id in ids]

    later = {"plan": _PLAN, "quick": False, "use_cache": True} if s.speaks(V2, "research") else {}
    return Write(starting(s).but(leads=[lead(law.ACT), _LEAD], source_lifetime_seconds=172_800, **later), dossiers)


def _perform(s: Stage) -> Write:
    run = Run(s).gathered(["recall", "history"])
    return Write(run.perform("verify"), run.dossier)


def _look_up(s: Stage) -> Write:
    run = Run(s, leads=[]).gathered()
    return Write(run.look_up(_LEAD), run.dossier)


def _issue_receipt(s: Stage) -> Write:
    run = Run(s, leads=[]).gathered()
    return Write(run.issue_receipt(lifetime_seconds=7200), run.dossier)


def _analyse(s: Stage) -> Write:
    run = Run(s).gathered()
    rule, holding = run.span_ids(law.RULE, law.HOLDING)
    later = {"burden": burden(rule, shifted_by=rule)} if s.speaks(V2, "research") else {}
    return Write(run.analyse(issue(element(s, rule, claimed_met=True, evidence_ids=[holding], **later))), run.dossier)


def _finalize(s: Stage) -> Write:
    run = Run(s).gathered()
    s.call(run.analyse(issue(element(s, *run.span_ids(law.RULE)))))
    return Write(run.finalize(presented(s.call(run.issue_receipt()))), run.dossier)


def _validate_answer(s: Stage) -> Write:
    run, claim = _drafted(s)
    return Write(run.validate(claim), run.dossier)


def _drafted(s: Stage) -> tuple[Run, Claim]:
    if not s.speaks(V2, "research"):
        run = Run(s).gathered()
        return run, run.ready()
    run = Run(s, plan=_PLAN)
    s.call(run.execute())
    return run, run.ready().model_copy(update={"issues": list(_PLAN)})


def _execute(s: Stage) -> Write:
    run = Run(s, leads=[])
    return Write(run.execute(), run.dossier)


def _search_contrary(s: Stage) -> Write:
    run = Run(s, leads=[])
    s.call(run.execute())
    return Write(run.search_contrary("passing mist", limit=2), run.dossier)


def _trace_appeals(s: Stage) -> Write:
    run = Run(s, leads=[lead(law.TRIAL)])
    s.call(run.execute())
    return Write(run.trace_appeals(limit=2), lambda: (run.dossier(), run.authority()))


def _waive_analysis(s: Stage) -> Write:
    run = Run(s, leads=[])
    s.call(run.execute())
    return Write(run.waive_analysis(), run.dossier)


def _review_draft(s: Stage) -> Write:
    _with_everything_on(s)
    run = Run(s)
    s.call(run.execute())
    return Write(run.review(run.citing(law.ACT), advise=True), run.dossier)


def _revise_answer(s: Stage) -> Write:
    run, claim = _drafted(s)
    s.call(run.validate(claim))
    return Write(run.revise(claim.model_copy(update={"text": f"{claim.text} So mend it."})), run.dossier)


def _check_citations(s: Stage) -> Write:
    _with_everything_on(s)
    return Write(research.check_citations(citations=[_LEAD]), tuple)


def _find_source(s: Stage) -> Write:
    return Write(research.find_source(identifier=law.ACT.identifier, as_of=law.AS_OF), tuple)


def _import_pack(s: Stage) -> Write:
    _with_everything_on(s)
    return Write(importing(s, law.judgment("packed")), lambda: s.items(research.data_packs()))


SWEEP = sweep(
    "research.resume",
    {
        research.search: _search,
        research.start_run: _start_run,
        research.perform: _perform,
        research.look_up: _look_up,
        research.issue_receipt: _issue_receipt,
        research.analyse: _analyse,
        research.finalize: _finalize,
        research.validate_answer: _validate_answer,
        research.execute: _execute,
        research.search_contrary: _search_contrary,
        research.trace_appeals: _trace_appeals,
        research.waive_analysis: _waive_analysis,
        research.review_draft: _review_draft,
        research.revise_answer: _revise_answer,
        research.check_citations: _check_citations,
        research.find_source: _find_source,
        research.import_pack: _import_pack,
    },
    failures=outages.FAILURES,
)
