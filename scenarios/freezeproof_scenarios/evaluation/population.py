"""Records for each read of evaluation to find. The events tie in time."""

from freezeproof.checks import Stage
from freezeproof_contracts.evaluation.records import Variable
from freezeproof_contracts.evaluation.runs import Subject
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import TRACE, event
from freezeproof_scenarios.evaluation._systems import experiment_on_nothing


def populate(s: Stage) -> None:
    for trace in (TRACE, TRACE[::-1], TRACE):
        s.call(event(s, trace_id=trace))
    *_, old, new = (
        given.dataset(s, [given.case(name[0]), given.case(name)], name=name) for name in ("deeds", "leases", "wills")
    )
    runs = [given.run(s, each, subject=Subject(commit=commit)) for each, commit in [(old, "a"), (new, "a"), (new, "b")]]
    for run in runs:
        s.call(given.assessing(s, run))
    s.call(given.comparing(s, Variable.SUBJECT, *runs[1:]))
    if s.speaks(V2):
        for version in (old, new):
            s.call(experiment_on_nothing(s, version))
        s.settle("evaluation")
