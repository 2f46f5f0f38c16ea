"""Effects as DBOS's documentation would have it: a workflow id for each key, and a step for each outside call."""

import json
import uuid
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any, ClassVar

from adapter_shell import Owner, Process, app_factory
from adapter_shell.shelf import page
from dbos import DBOS, SetWorkflowID

from dbos_effects.case import Case, stamp
from dbos_effects.steps import Order, Steps
from dbos_effects.tables import Tables
from dbos_effects.workflows import Workflows
from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.lifecycles import WAITING
from freezeproof_contracts.effects.records import (
    ACTION_HASH,
    ActionReport,
    ActionState,
    Effect,
    EffectClass,
    PreparedAction,
    ToolVersion,
)
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, NOT_FOUND, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.values import Page


class Effects(Owner):
    routes = effects.ROUTES
    build = f"dbos-{version('dbos')}-documented"
    workers_pausable = False
    steps: ClassVar[type[Steps]] = Steps

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        DBOS(
            config={
                "name": "effects",
                "system_database_url": process.database_url,
                "executor_id": process.config.instance_id,  # Or a replica would recover what the other is running.
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        self.tables, self.life = Tables(process), uuid.uuid4().hex
        self.workflows = Workflows(self.steps(process, self.tables, self.life))
        DBOS.launch()

    def register_tool(self, who: Identity, request: effects.RegisterTool) -> ToolVersion:
        if len({each.name for each in request.operations}) < len(request.operations):
            raise effects.BAD_TOOL()
        self.tables.add_tool(ToolVersion(**stamp(who.tenant, self.process.now()), **dict(request)))
        stored = self.tables.tool(who.tenant, request.tool, request.version)
        if stored.operations != request.operations:
            raise IMMUTABLE()
        return stored

    def prepare(self, who: Identity, request: effects.ActionProposal) -> PreparedAction:
        key = json.dumps([who.tenant, request.tool, request.operation, request.idempotency_key])
        id = uuid.uuid5(uuid.NAMESPACE_OID, key).hex
        if DBOS.get_workflow_status(id):
            DBOS.retrieve_workflow(id).get_result()
        else:
            action = self._draft(id, who, request)  # Outside the workflow, so that a refusal does not use up the key.
            with SetWorkflowID(id):
                self.workflows.prepare(action)
        action = self.tables.case(who.tenant, id).action
        if action.state is ActionState.AWAITING_APPROVAL and not action.approval_id:  # The workflow could not ask.
            if not (approval_id := self.workflows.steps.request_approval(action)):
                raise UNAVAILABLE("security could not be asked for an approval")
            self.tables.change(who.tenant, id, Case.await_approval, approval_id)
        return self.tables.case(who.tenant, id).action

    def dispatch(self, who: Identity, request: effects.Dispatch) -> ActionReport:
        case, limits = self.tables.case(who.tenant, request.action_id), self.process.config.limits
        if case.action.state is ActionState.CANCELLED:
            raise WRONG_STATE("the action was cancelled")
        if not case.may_send():
            return case.report()
        if case.action.state in WAITING and self.tables.attempting().count(who.tenant) >= limits.backlog:
            raise BACKLOG_FULL(retry_after_seconds=limits.retry_seconds)
        shut = self.workflows.dispatch(Order(who, case.action, request.approval_id, self.life))
        if shut and shut.code == UNAVAILABLE.code:
            raise UNAVAILABLE(f"the {shut.gate} gate could not be asked")
        return self.action(who, request)

    def cancel(self, who: Identity, request: effects.ActionRef) -> ActionReport:
        self.tables.change(who.tenant, request.action_id, Case.cancel)
        return self.action(who, request)

    def record_finding(self, who: Identity, request: effects.RecordFinding) -> ActionReport:
        self.tables.change(who.tenant, request.action_id, Case.settle_by_hand, who.principal, request)
        return self.action(who, request)

    def tool(self, who: Identity, request: effects.ToolQuery) -> ToolVersion:
        return self.tables.tool(who.tenant, request.tool, request.version)

    def action(self, who: Identity, request: effects.ActionRef) -> ActionReport:
        return self.tables.case(who.tenant, request.action_id).report()

    def actions(self, who: Identity, request: effects.ActionsQuery) -> Page[Any]:
        actions = [case.action for case in self.tables.cases(who.tenant)]
        return page(actions, request, "run_id", "step_run_id", "tool", "idempotency_key")

    def do_work(self, work: Work) -> Worked:
        """DBOS does the work by itself, but keeps real time. This wakes what is due by the test clock."""
        more, waits = False, list[float]()
        for workflow in DBOS.list_workflows(status=["PENDING", "ENQUEUED"], load_output=False):
            if workflow.name == "reconcile" and workflow.input:
                action, number = workflow.input["args"]
                if action.tenant != work.tenant:
                    continue
                case = self.tables.case(action.tenant, action.id)
                if case.is_open(number) and case.ask_at and case.ask_at > (now := self.process.now()):
                    waits.append((case.ask_at - now).total_seconds())
                    continue
                topic = str(case.in_vain(number))
                DBOS.send(workflow.workflow_id, None, topic, idempotency_key=f"{workflow.workflow_id}-{topic}")
            more = True
        return Worked(steps=0, more=more, next_due_seconds=min(waits, default=None))

    def tenants_with_work(self) -> Iterable[str]:
        return set(self.tables.attempting())

    def _draft(self, id: str, who: Identity, request: effects.ActionProposal) -> PreparedAction:
        tool = self.tables.tool(who.tenant, request.tool)
        if request.tool_version not in (None, tool.version):
            raise effects.TOOL_DRIFT(f"the current version is {tool.version}")
        operation = next((each for each in tool.operations if each.name == request.operation), None)
        if operation is None:
            raise NOT_FOUND("the tool has no such operation")
        if missing := set(operation.required_parameters) - set(request.parameters):
            raise effects.BAD_PARAMETERS(f"supply {', '.join(sorted(missing))}")
        if request.compensates and self.tables.case(who.tenant, request.compensates).action.effect != Effect.EXECUTED:
            raise WRONG_STATE("only an executed action can be compensated")
        fields = {**stamp(who.tenant, self.process.now()), **dict(request), **dict(operation)}
        fields |= {"id": id, "tool_version": tool.version, "tool_version_id": tool.id}
        if operation.effect_class is EffectClass.HIGH_RISK:
            fields |= {"needs_approval": True, "needs_audit": True}
        return PreparedAction(
            **fields,
            principal=who.principal,
            action_hash=ACTION_HASH.of(fields),
            state=ActionState.AWAITING_APPROVAL if fields["needs_approval"] else ActionState.READY,
            effect=Effect.UNCONFIRMED,
            cancel_requested=False,
        )


create_app = app_factory(Effects)
