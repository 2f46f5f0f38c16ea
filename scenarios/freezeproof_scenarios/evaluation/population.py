"""Records for each read of evaluation to find. The events tie in time."""

from freezeproof.checks import Stage
from freezeproof_contracts.evaluation.records import Variable
from freezeproof_contracts.evaluation.runs import Subject
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import TRACE, event


def populate(s: Stage) -> None:
    for trace in (TRACE, TRACE[::-1], TRACE):
        s.call(event(s, trace_id=trace))
    *_, old, new = (given.dataset(s, [given.case(name[0])], name=name) for name in ("deeds", "leases", "wills"))
    runs = [given.run(s, each, subject=Subject(commit=commit)) for each, commit in [(old, "a"), (new, "a"), (new, "b")]]
    for run in runs:
        s.call(given.assessing(s, run))
    s.call(given.comparing(s, Variable.SUBJECT, *runs[1:]))
