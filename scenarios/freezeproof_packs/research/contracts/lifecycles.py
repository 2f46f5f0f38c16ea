"""How a run and its candidates change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts.records import Candidate, CandidateState, ResearchRun, RunState, Step

RECALL_DUE, HISTORY_DUE, VERIFICATION_DUE, ANALYSIS_DUE, FINALIZATION_DUE, READY_FOR_DRAFT, ANSWERED = RunState
UNVERIFIED, CONFIRMED, REJECTED = CandidateState

RUN = Lifecycle(
    "run",
    ResearchRun,
    "state",
    RECALL_DUE,
    (
        *on(Step.RECALL.value, [RECALL_DUE], HISTORY_DUE),
        *on(Step.HISTORY.value, [HISTORY_DUE], VERIFICATION_DUE),
        *on(Step.VERIFY.value, [VERIFICATION_DUE], ANALYSIS_DUE),
        *on(Step.ANALYSE.value, [ANALYSIS_DUE, FINALIZATION_DUE], FINALIZATION_DUE),
        *on(Step.FINALIZE.value, [FINALIZATION_DUE, READY_FOR_DRAFT], READY_FOR_DRAFT),
        *on(Step.VALIDATE.value, [READY_FOR_DRAFT], READY_FOR_DRAFT, ANSWERED),
        *(
            transition
            for step in (Step.LOOK_UP, Step.ISSUE_RECEIPT)
            for state in (ANALYSIS_DUE, FINALIZATION_DUE, READY_FOR_DRAFT)
            for transition in on(step.value, [state], state)
        ),
        *on(Step.EXECUTE.value, [RECALL_DUE], HISTORY_DUE, VERIFICATION_DUE, ANALYSIS_DUE, since=V2),
        *on(Step.EXECUTE.value, [HISTORY_DUE], VERIFICATION_DUE, ANALYSIS_DUE, since=V2),
        *on(Step.EXECUTE.value, [VERIFICATION_DUE], ANALYSIS_DUE, since=V2),
        *(
            transition
            for step in (Step.SEARCH_CONTRARY, Step.TRACE_APPEALS)
            for state in (ANALYSIS_DUE, FINALIZATION_DUE, READY_FOR_DRAFT)
            for transition in on(step.value, [state], state, since=V2)
        ),
        *on(Step.WAIVE_ANALYSIS.value, [ANALYSIS_DUE], FINALIZATION_DUE, since=V2),
        *on(Step.REVISE.value, [ANSWERED], ANSWERED, since=V2),
    ),
    final=(ANSWERED,),
    background=(),
    caused_by={"recall": "perform", "history": "perform", "verify": "perform", "validate": "validate_answer"},
)

CANDIDATE = Lifecycle(
    "candidate",
    Candidate,
    "state",
    UNVERIFIED,
    on(Step.VERIFY.value, [UNVERIFIED], CONFIRMED, REJECTED),
    final=(CONFIRMED, REJECTED),
    background=(),
    caused_by={"verify": "perform"},
)
