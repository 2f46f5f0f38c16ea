"""The engines, which stand in for a model and its tool: they tell each worker what to do next.

A worker process takes turns from its start to its end, all on one connection, and waits for each answer with no time
limit. The end of that connection counts as its death. How it reaches its own server is the backend's business.
"""

from typing import Annotated, Literal

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.values import Json, JsonObject, Name, Request, Shape, Text
from freezeproof_contracts.versions import V2, added, since
from freezeproof_packs.delegation.contracts.operations import MODEL_UNAVAILABLE, TOOL_UNAVAILABLE
from freezeproof_packs.delegation.contracts.records import Binding, EntryId, ExecutionId, Prose


class Act(Shape):
    """An instruction that needs no more words."""

    do: Literal["ping", "start_helper", "crash", "fetch", "push"] = Field(
        description="`ping`: nothing. `start_helper`: start a child process, which takes turns on a connection of its "
        "own and is only pinged. `crash`: die at once, telling nobody. `fetch` and `push`: call the remote about the "
        "task's branch, and give its answer as the reply."
    )


class Say(Shape):
    """An instruction to say something."""

    do: Literal["note", "log", "finish"] = Field(
        description="`note`: tell the server. `log`: print it. `finish`: end the execution with it as the result."
    )
    text: Prose = Field(description="The words.")


class Touch(Shape):
    """An instruction about a file in the worktree."""

    do: Literal["read_file", "write_file"] = Field(
        description="`read_file`: reply with its text, or null if there is none. `write_file`: write and commit it."
    )
    path: Name = Field(description="Relative, with `/`. One that leaves the worktree or enters `.git` is refused.")
    text: Prose = Field(default="", description="What to write.")


class Use(Shape):
    """An instruction to use a knowledge entry. The reply is the entry."""

    do: Literal["use"] = Field(description="The verb.")
    entry_id: EntryId = Field(description="One that reaches this worker. Any other is `out_of_scope` or `not_found`.")


class Operate(Shape):
    """An instruction to call the server, as this worker."""

    do: Literal["call"] = Field(description="The verb.")
    operation: Name = Field(description="The operation's name, such as `dispatch`.")
    fields: JsonObject = Field(description="Its input.")


@since(V2)
class Run(Shape):
    """An instruction to run a script with `sh -c`, in the worktree and in the worker's process group. It needs `write`.

    The reply is `{"status": <its exit status>, "output": <its standard output>}`. Its standard error is the worker's
    log, which is a pseudo-terminal, and its standard input is empty. It gets no variable whose name begins with
    `FREEZEPROOF_`, and none that holds the identity key or a token with the owner's rights.

    The worktree is git's own, and `git` is on the `PATH`. `HEAD` is the task's branch, under the name that the remote
    is told, and the branches of the repository's other tasks can be read. What the script changes is committed.

    On its `PATH` is the command `delegation OPERATION [JSON]`, which calls the server as this worker, just as `call`
    does. JSON is the operation's input: `-` reads it from standard input, and with none it is `{}`. The command prints
    the reply as one line of JSON, and exits with 0. If it is refused, it prints the problem so, and exits with 1.
    Several may run at once.

    `$DELEGATION_SKILLS` is a folder outside the worktree. For each `skill_name` that existed at the dispatch, it holds
    `<skill_name>/SKILL.md` with the text of the newest entry of that name. Reading that is not a use.
    """

    do: Literal["run"] = Field(description="The verb.")
    script: Prose = Field(description="For a POSIX shell, with the usual tools.")


class Ran(Shape):
    """The reply to `run`."""

    status: int = Field(description="The script's exit status.")
    output: Text = Field(description="Its standard output.")


Instruction = Annotated[Act | Say | Touch | Use | Operate | Run, Field(discriminator="do")]


class Outcome(Shape):
    """What came of an instruction."""

    reply: Json = Field(default=None, description="What it gave, if anything.")
    problem: Problem | None = Field(default=None, description="Why it was refused, if it was.")


class Briefing(Shape):
    """What a worker is told at its start."""

    brief: Prose = Field(description="The task's brief.")
    knowledge: dict[EntryId, Prose] = Field(description="The newest 100 entries that reach it. This is not a use.")
    candidates: list[EntryId] | None = added(
        V2, "Those of `knowledge` that are self-model candidates, and so only guesses. Absent or empty if none is."
    )


class Turn(Request, Binding):
    """A worker asks for its next instruction, under its execution's binding. A refusal fails the execution."""

    execution_id: ExecutionId = Field(description="Whose worker.")
    helper: bool = Field(default=False, description="Whether it is the worker's child that asks.")
    briefing: Briefing | None = Field(default=None, description="In the worker's first turn.")
    outcome: Outcome | None = Field(default=None, description="In each later turn, what came of the last instruction.")


class Order(Shape):
    """The answer to a turn."""

    instruction: Instruction = Field(description="What to do.")


class EngineRef(Request):
    """Names an engine."""

    engine: Name = Field(description="The engine.")


class Offer(Shape):
    """What an engine has now."""

    models: list[Name] = Field(description="Its models.")
    tools: list[Name] = Field(description="Its tools.")


ROUTES = Routes("engines", prefix="/engines")
offer = ROUTES.read("offer", EngineRef, Offer, "Say what is available.")
turn = ROUTES.write("turn", Turn, Order, "Wait for an instruction.", MODEL_UNAVAILABLE, TOOL_UNAVAILABLE)
