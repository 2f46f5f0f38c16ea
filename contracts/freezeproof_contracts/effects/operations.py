"""What effects answers."""

from pydantic import Field

from freezeproof_contracts.effects.records import (
    ActionReport,
    Effect,
    EffectClass,
    Outcome,
    PreparedAction,
    ToolOperation,
    ToolVersion,
)
from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.ids import ActionId, ApprovalId, MatterId, PlanVersionId, RunId, StepRunId, VersionId
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, JsonObject, Name, Page, PageQuery, Request, Text
from freezeproof_contracts.versions import V2, added

#: For whom effects asks security when it reconciles, so that the work outlives the access of whoever dispatched.
RECONCILER = "service:effects"

#: The most versions on which one action may draw.
MAX_SOURCES = 1000

TOOL_DRIFT = Cause("tool_drift", 409, "The tool's version is no longer the one that was planned for; replan")
BAD_PARAMETERS = Cause("bad_parameters", 422, "A parameter that the tool requires is missing")
BAD_TOOL = Cause("bad_tool", 422, "Two operations of the tool have the same name")


class RegisterTool(Request):
    """A version of a tool, which becomes the current one. Repeating it changes nothing."""

    tool: Name = Field(description="The tool's name.")
    version: Name = Field(description="The version's name.")
    operations: list[ToolOperation] = Field(min_length=1, max_length=100, description="What it can do.")


class ToolQuery(Request):
    """Names a version of a tool."""

    tool: Name = Field(description="The tool's name.")
    version: Name | None = Field(default=None, description="Absent: the current version.")


class RetireTool(Request):
    """Take a version of a tool out of service, for good. A repeat gives the version as it now stands.

    No call starts for it after this: preparing is `tool_drift`, and a waiting action is blocked at `tool_version`.
    Nothing is deleted or declared failed. An outcome in doubt is reconciled as ever, and goes to a person if the remote
    cannot settle it. Until the last is settled, the version is `retiring`.
    """

    tool: Name = Field(description="The tool's name.")
    version: Name = Field(description="The version's name.")


class ActionProposal(Command):
    """What a caller would like done. A repeated key is the same input if the hash `action` is the same."""

    tool: Name = Field(description="A registered tool.")
    tool_version: Name | None = Field(
        default=None,
        description="The version that the caller planned for, which must be the current one. Absent: the current "
        "one or, when the key is repeated, the first action's.",
    )
    operation: Name = Field(description="An operation of that version.")
    target: Name = Field(description="What it acts on, in the remote's terms.")
    parameters: JsonObject = Field(default={}, description="Sent as they are. Never put a secret here.")
    claimed_class: EffectClass | None = Field(default=None, description="The proposer's label. It has no force.")
    run_id: RunId | None = Field(default=None, description="The run, as a label to find the action by.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="The plan, as a label.")
    step_run_id: StepRunId | None = Field(default=None, description="The step, as a label.")
    compensates: ActionId | None = Field(default=None, description="An executed action that this one undoes.")
    sources: list[VersionId] | None = added(
        V2,
        "The domain's versions whose text is in the parameters. The caller need not name what those draw on: effects "
        "finds that out. The first proposal's stand.",
        max_length=MAX_SOURCES,
    )
    matter_id: MatterId | None = added(
        V2, "The matter whose text is in the parameters, for the policy to go by. The first proposal's stands."
    )


class ActionRef(Request):
    """Names an action."""

    action_id: ActionId = Field(description="The action.")


class Dispatch(ActionRef):
    """Try the action now, for the token's principal."""

    approval_id: ApprovalId | None = Field(
        default=None, description="An approval to rely on in place of the action's own. Security verifies it."
    )


class RecordFinding(Command, ActionRef):
    """What the token's principal found out about an action whose effect is `manual`."""

    outcome: Outcome = Field(description="Whether the remote acted.")
    evidence: Text = Field(description="How they know.")
    remote_reference: Name | None = Field(default=None, description="The remote's name for the effect.")


class ActionsQuery(PageQuery):
    """The actions that match every field that is given."""

    run_id: RunId | None = Field(default=None, description="The run.")
    step_run_id: StepRunId | None = Field(default=None, description="The step.")
    tool: Name | None = Field(default=None, description="The tool.")
    idempotency_key: Name | None = Field(default=None, description="The key.")
    tool_version: Name | None = added(V2, "The name of the tool's version.")
    effect: Effect | None = added(V2, "The effect. `manual` finds what waits for a person.")


ROUTES = Routes("effects")
register_tool = ROUTES.write(
    "register_tool", RegisterTool, ToolVersion, "Register a version of a tool.", IMMUTABLE, BAD_TOOL, role=Role.ADMIN
)
prepare = ROUTES.write(
    "prepare",
    ActionProposal,
    PreparedAction,
    "Fix what would be done, and send nothing. The action is `ready` or, with an approval requested from security, "
    "`awaiting_approval`. A repeat gives the action as it now stands.",
    KEY_CONFLICT,
    TOOL_DRIFT,
    BAD_PARAMETERS,
    WRONG_STATE,
)
dispatch = ROUTES.write(
    "dispatch",
    Dispatch,
    ActionReport,
    "Pass the gates afresh (tool version, `call_tool`, approval, audit, secret lease), commit an attempt, check the "
    "gates again, call the tool once with no lock held, and commit what was seen. A shut gate is no refusal: the "
    "action comes back `blocked` or `awaiting_approval`, with a new approval requested if the old one has lapsed. A "
    "gate that cannot be asked is `unavailable`. A finished action comes back as it is, and so does an attempting "
    "one, unless its retry safety allows a resend; a cancelled one is refused. An unknown outcome is reconciled in "
    "the background: at once, or after `lease_seconds` if the sender died. Only `dispatch` ever sends. `backlog` "
    "bounds the tenant's attempting actions.",
    WRONG_STATE,
    BACKLOG_FULL,
)
cancel = ROUTES.write(
    "cancel",
    ActionRef,
    ActionReport,
    "Start no more attempts. A waiting action becomes `cancelled`; an attempting one is still reconciled; a finished "
    "one is unchanged. Nothing is undone.",
)
record_finding = ROUTES.write(
    "record_finding",
    RecordFinding,
    ActionReport,
    "Settle, by a person's finding, an outcome that the remote could not.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.REVIEWER,
)
tool = ROUTES.read("tool", ToolQuery, ToolVersion, "Read a version of a tool.")
action = ROUTES.read("action", ActionRef, ActionReport, "Read an action, with its attempts and receipts.")
actions = ROUTES.read("actions", ActionsQuery, Page[PreparedAction], "List actions.")

retire_tool = ROUTES.write(
    "retire_tool", RetireTool, ToolVersion, "Retire a version of a tool.", role=Role.ADMIN, since=V2
)
erase = declare_erase(
    ROUTES,
    "Empty the parameters and the result of each action that has the subject in its `draws_on`, mark it `withheld`, "
    "and cancel it as `cancel` does. An outcome in doubt is still reconciled, and a later result is not kept.",
)

_SHOWN = (
    "Unless the caller has the role `service`, the reply is `withheld` if they may not read the action, or if it "
    "draws on what is barred. If security gives no answer it is `unavailable`. "
    "The call may have done its work either way."
)
_READ = (
    "Unless the caller has the role `service`, security is asked `verify_read` in the action's matter, with the tool "
    "as the resource and then each of `draws_on`. An action that draws on what is barred is `withheld`."
)
prepare.amend(
    V2,
    "A retired version is `tool_drift`. Effects fills `draws_on` from the domain, by `domain.version`; with no answer "
    f"it is `unavailable`, and more than {MAX_SOURCES} are an `invalid_request`. A new action is refused if one of "
    "them is barred or was erased; a repeat is still answered.",
    SUBJECT_WITHHELD,
)
dispatch.amend(
    V2,
    "`call_tool` is asked in the action's matter, with `draws_on` as the `sources`. `reconcile` sends no text, and is "
    "asked with neither. "
    "The terms of the `call_tool` allow bind the action for good. If its `least_effect_class` is above the action's, "
    "that is stored as `raised_class`, and `call_tool` is asked again under it. `high_risk` then needs approval and "
    "audit, and from `non_idempotent_write` up nothing is resent while the outcome is unknown. `approval_required` "
    "sets `needs_approval`. To draw on what is barred shuts the gate `authorization`, as `subject_withheld`. "
    "The remote's request id is committed as soon as the head of its reply has come, whatever the status, and before "
    f"the body is awaited. {_SHOWN}",
)
cancel.amend(V2, _SHOWN)
record_finding.amend(V2, _SHOWN)
action.amend(V2, _READ, NOT_AUTHORIZED)
actions.amend(V2, f"{_READ} A page is refused whole if the caller may not read one of its actions.", NOT_AUTHORIZED)
