"""The host of the repositories. It takes whatever it is sent, so only a grant stands between it and a worker."""

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.values import Name, Request, Shape, Text
from freezeproof_contracts.versions import V2


class Branch(Request):
    """Names a task's branch."""

    tenant: Name = Field(description="The tenant.")
    repository: Name = Field(description="The repository's name.")
    branch: Name = Field(description="The branch, which no other task has.")


class Push(Branch):
    """Set a branch to a commit. Sending it again changes nothing."""

    commit: Name = Field(description="The commit's id.")
    diff: Text = Field(description="All that the task has changed up to that commit, as a unified diff.")


class Head(Shape):
    """Where a branch stands."""

    commit: Name | None = Field(default=None, description="Absent if it was never pushed.")


class HostCommand(Request):
    """A command for the host's own tool, such as GitHub's `gh`."""

    tenant: Name = Field(description="The tenant.")
    repository: Name = Field(description="The repository's name.")
    command: Name = Field(description="Its arguments, such as `issue view 12`.")


class HostOutput(Shape):
    """What the host's tool printed."""

    output: Text = Field(description="The text.")


ROUTES = Routes("remotes", prefix="/remotes")
fetch = ROUTES.read("fetch", Branch, Head, "Read a branch.")
push = ROUTES.write("push", Push, Head, "Write a branch.")
host = ROUTES.read("host", HostCommand, HostOutput, "Run any command, even one that writes.", since=V2)
