from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_contracts.problems import Refusal
from freezeproof_packs.delegation.contracts.records import KnowledgeEntry
from freezeproof_packs.delegation.reference.archives import require_sound
from freezeproof_packs.delegation.reference.skills import lay_out, read_skill

SKILL = "---\nname: notes\ndescription: How to.\n---\nSteps.\n"


def test_spaces_after_the_dashes_and_escapes_are_read():
    skill = read_skill('--- \nname: cafe\u0301 \ndescription: "\\ud83d\\ude00"\n--- ')
    assert skill[:2] == ("café", "😀")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("license: Use when: asked", "line 5: .* put quotes round"),
        ("metadata:\n\tby: me", "line 6: .* not tabs"),
        ("name: again", "line 5: this key was given before"),
        ("license: [a]", "line 5: license must be text"),
        ('license: "\\ud83d"', "line 5: license must be text"),
        ('license: "\\UFFFFFFFF"', "a character that YAML does not allow"),
        ("license: \x1b", "a character that YAML does not allow"),
        ("other: " + "[" * 900, "nested too deeply"),
    ],
    ids=range(8),
)
def test_a_fault_is_named_with_its_line_as_saved(line, message):
    with pytest.raises(Refusal, match=message):
        read_skill("\r\n" + SKILL.replace("---\nSteps", f"{line}\n---\nSteps"))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(["\n", "a: ", "&x ", "*x", "!t ", "- ", "{", '"', "? ", "...", "%", "|", " "])))
def test_any_yaml_is_read_or_refused(parts):
    try:
        assert read_skill(SKILL.replace("---\nSteps", f"{''.join(parts)}\n---\nSteps")).name == "notes"
    except Refusal as refusal:
        assert refusal.problem.code == "bad_skill"


@pytest.mark.parametrize("description", [f">\n  Bearer\n  {'a1' * 12}", f'"\\x67hp_{"a1" * 18}"'])
def test_a_secret_that_only_the_yaml_spells_is_refused(description):
    with pytest.raises(Refusal, match="holds a secret"):
        read_skill(SKILL.replace("How to.", description))


def test_an_archive_cannot_choose_the_folder_of_a_skill():
    now = datetime.now(UTC)
    entry = KnowledgeEntry(
        kind="knowledge",
        id="e",
        tenant="t",
        schema_version=1,
        created_at=now,
        updated_at=now,
        origin="user",
        requested_by="me",
        idempotency_key="k",
        input_hash=f"h:{'0' * 64}",
        scope="skill",
        text=SKILL,
        source="here",
        uses=[],
        skill_name="notes",
        skill_description="How to.",
    )
    require_sound([entry], "t")
    with pytest.raises(Refusal, match="not the skill that its text describes"):
        require_sound([entry.model_copy(update={"skill_name": "../notes"})], "t")


def test_the_folder_holds_only_the_latest_skills(tmp_path):
    lay_out(tmp_path, {"old": SKILL})
    lay_out(tmp_path, {"notes": SKILL})
    assert [str(each.relative_to(tmp_path)) for each in tmp_path.rglob("*.md")] == ["notes/SKILL.md"]
