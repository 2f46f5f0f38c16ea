"""What a vendor's coding agent would expect of the place where it runs."""

import shlex

from freezeproof.checks import Stage, check
from freezeproof_packs.delegation.contracts.engines import Act
from freezeproof_packs.delegation.scenarios import given
from freezeproof_packs.delegation.scenarios.given import ALL_THAT_CAN_BE_GRANTED
from freezeproof_packs.delegation.scenarios.world import Remotes


@check("delegation.workplace-is-real")
def a_worker_has_a_terminal_and_a_git_worktree(s: Stage) -> None:
    member, project, git = given.member(s), given.project(s), s.clause("git-worktree")
    one, other = (given.worker(s, given.task(s, project, member), member, ALL_THAT_CAN_BE_GRANTED) for _ in range(2))
    s.clause("terminal").expect("a script's standard error is a terminal", one.run("test -t 2").status, equals=0)

    one.write("notes.md", "Written.\n")
    one.run("echo Scripted. >made.md")
    one.do(Act(do="push"))
    pushes = s.world(Remotes).pushes
    s.expect("a push reaches the remote", len(pushes), at_least=1)
    git.expect(
        "git shows the commit and the branch that were pushed",
        one.run("git rev-parse HEAD; git symbolic-ref --short HEAD").output.splitlines(),
        equals=[pushes[-1].commit, pushes[-1].branch],
    )
    files = [f"{pushes[-1].branch}:{name}" for name in ("notes.md", "made.md")]
    git.expect(
        "another task's worktree is of the same repository, where that branch has the work",
        other.run(shlex.join(["git", "show", *files])).output,
        equals="Written.\nScripted.\n",
    )
