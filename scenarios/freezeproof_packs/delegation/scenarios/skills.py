"""Skills as SKILL.md files."""

from freezeproof.checks import Stage, check
from freezeproof_packs.delegation.contracts.operations import BAD_SKILL
from freezeproof_packs.delegation.contracts.records import KnowledgeEntry, Scope
from freezeproof_packs.delegation.scenarios import given, reads

_WHOLE = """\
---
# Kept by the team.
name: release-notes
description: >
  Writes release notes --- 发布说明.
  Use when: a tag is made.
license: MIT
compatibility: Needs git
allowed-tools: Bash(git:*) Read
metadata:
  version: 1.10
argument-hint: [tag]
---

# Steps

---
name: not-this
"""
_SAVED = {
    "as it is": _WHOLE,
    "with CRLF": _WHOLE.replace("\n", "\r\n"),
    "with a byte-order mark": f"\ufeff{_WHOLE}",
    "with all that and blank lines": f"\ufeff\n\n{_WHOLE}".replace("\n", "\r\n"),
}
_AT_THE_EDGE = {"2048": "no", "a" * 64: "长" * 1024, "审阅-2": "1.10"}


def _file(name: str = "notes", description: str = "How to.", more: str = "") -> str:
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nSteps.\n"


_INVALID = {
    "no YAML": "# Steps\n",
    "no closing line": "---\nname: notes\ndescription: How to.\n",
    "a list for a mapping": "---\n- notes\n---\n",
    "no name": "---\ndescription: How to.\n---\n",
    "no description": "---\nname: notes\n---\n",
    "broken YAML": _file(description='"How to.'),
    "a repeated key": _file(more="name: other\n"),
    **{f"the name {name}": _file(name) for name in ("Notes", "-notes", "notes-", "a--b", "a_b", "../notes", "a" * 65)},
    "a blank description": _file(description='" "'),
    "a long description": _file(description="d" * 1025),
    "a list for a description": _file(description="[how, to]"),
    "a long compatibility": _file(more=f"compatibility: {'c' * 501}\n"),
    "a list of tools": _file(more="allowed-tools: [Read]\n"),
    "nested metadata": _file(more="metadata:\n  a:\n    b: c\n"),
}


@check("delegation.skills-are-portable")
def a_skill_is_a_file_that_other_tools_can_read(s: Stage) -> None:
    read, invalid, found = map(s.clause, ("read-as-saved", "invalid-refused", "found-as-files"))
    answers = {
        fault: getattr(s.attempt(given.teaching(s, text)), "code", "success") for fault, text in _INVALID.items()
    }
    invalid.expect("each invalid skill is refused", answers, equals=dict.fromkeys(_INVALID, BAD_SKILL.code))
    invalid.expect("no invalid skill is stored", reads.every(s, KnowledgeEntry), equals=[])

    s.call(given.teaching(s, _file("release-notes", "An older one.")))
    description = "Writes release notes --- 发布说明. Use when: a tag is made."
    wanted = {"skill_name": "release-notes", "skill_description": description, "text": _WHOLE}
    for how, text in _SAVED.items():
        skill = read.call(given.teaching(s, text))
        read.expect(
            "a skill is the same however it was saved", {how: skill.model_dump(include={*wanted})}, equals={how: wanted}
        )
    edges = [read.call(given.teaching(s, _file(*each))) for each in _AT_THE_EDGE.items()]
    read.expect("each scalar is a string", {e.skill_name: e.skill_description for e in edges}, equals=_AT_THE_EDGE)

    members = [given.member(s, name) for name in ("first", "second")]
    tasks = [given.task(s, given.project(s, each.name), each) for each in members]
    author = given.worker(s, tasks[0], members[0])
    taught = [author.call(given.teaching(s, _file("learned"))), author.call(given.remembering(s, Scope.TEAM))]
    other = given.worker(s, tasks[1], members[1])
    s.clause("shared-by-all").expect(
        "they reach another member in another project",
        {each.id: other.briefing.knowledge.get(each.id) for each in taught},
        equals={each.id: each.text for each in taught},
    )
    files = {"release-notes": _WHOLE, "learned": _file("learned"), "审阅-2": _file("审阅-2", _AT_THE_EDGE["审阅-2"])}
    script = "".join(f'cat "$DELEGATION_SKILLS/{name}/SKILL.md"; echo ====; ' for name in files)
    *texts, inside = other.run(f"{script} find . -name SKILL.md").output.split("====\n")
    found.expect(
        "a worker finds the newest of each name as a file", dict(zip(files, texts, strict=False)), equals=files
    )
    found.expect("none is in its worktree", inside, equals="")
