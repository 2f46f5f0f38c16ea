"""Each writing operation of the research owner, killed at every boundary."""

from freezeproof.checks import Stage, Write, sweep
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Element
from freezeproof_packs.research.contracts.records import Profile
from freezeproof_packs.research.scenarios import law, outages
from freezeproof_packs.research.scenarios.given import FACT, Run, issue, lead, presented, starting

_LEAD = lead(law.PROVISO, text="It excuses Thursdays.", claimed_official=True, locator=world.document.path)


def _search(s: Stage) -> Write:
    """The default profile hides it, so the first tenant starts the backend again. It stores nothing."""
    if research.search.name not in s.call(research.list_tools()).tools:
        s.require("a known profile starts", s.starts_with("research", profile=Profile.DEMO.value))
    return Write(research.search(query="Who mends a cloud?"), tuple)


def _start_run(s: Stage) -> Write:
    """No list shows runs, so one can be read only once a reply has named it."""

    def dossiers() -> object:
        own = (each for each in s.acknowledged() if each.tenant == s.tenant)
        ids = dict.fromkeys(each.reply.id for each in own if each.call.operation is research.start_run)
        return [s.call(research.dossier(run_id=id)) for id in ids]

    return Write(starting(s).but(leads=[lead(law.ACT), _LEAD], source_lifetime_seconds=172_800), dossiers)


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
    element = Element(name="tearing", claimed_met=True, norm_id=rule, facts=[FACT], evidence_ids=[holding])
    return Write(run.analyse(issue(element)), run.dossier)


def _finalize(s: Stage) -> Write:
    run = Run(s).gathered()
    run.analysed(*run.span_ids(law.RULE))
    return Write(run.finalize(presented(s.call(run.issue_receipt()))), run.dossier)


def _validate_answer(s: Stage) -> Write:
    run = Run(s).gathered()
    return Write(run.validate(run.ready()), run.dossier)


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
    },
    failures=outages.FAILURES,
)
