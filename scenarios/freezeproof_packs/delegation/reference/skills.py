"""Skills in the Agent Skills format (agentskills.io): a folder with a SKILL.md, which begins with YAML."""

import re
import shutil
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from freezeproof_packs.delegation.contracts.operations import BAD_SKILL
from freezeproof_packs.delegation.reference.redaction import scrub

_START = re.compile(r"\A\ufeff?(?:[ \t]*\n)*")
_FRONT_MATTER = re.compile(r"(---[ \t]*\n.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_LONGEST_FOLDER_NAME = 255


class Skill(NamedTuple):
    name: str
    description: str
    text: str


def read_skill(saved: str) -> Skill:
    whole = saved.replace("\r\n", "\n")
    text = _START.sub("", whole)
    front = _FRONT_MATTER.match(text)
    if not front:
        raise BAD_SKILL("SKILL.md must begin with a line `---`, its name and description in YAML, and a line `---`")
    fields = _fields("\n" * (whole.count("\n") - text.count("\n")) + front[1])  # So errors name the line as saved.
    if "metadata" in fields:
        for key, value in _mapping("metadata", fields["metadata"]).items():
            _string(f"metadata.{key}", value)
    strings = {key: _string(key, fields[key]) for key in (*_LONGEST, "license", "allowed-tools") if key in fields}
    for key, longest in _LONGEST.items():
        if (key in strings or key != "compatibility") and not 0 < len(strings.get(key, "")) <= longest:
            raise BAD_SKILL(f"SKILL.md: `{key}` must have 1 to {longest} characters")
    name, description = checked_name(strings["name"]), strings["description"]
    if any(scrub(each, real=True) != each for each in (name, description)):  # The text was searched before it was read.
        raise BAD_SKILL("SKILL.md: the name or description holds a secret, behind an escape or a line break")
    return Skill(name, description, text)


def checked_name(given: str) -> str:
    name = unicodedata.normalize("NFKC", given)  # As the format's own validator compares it with the folder's.
    if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        raise BAD_SKILL("SKILL.md: `name` must be lower-case letters and digits, with single hyphens between them")
    if len(name) > _LONGEST["name"] or len(name.encode()) > _LONGEST_FOLDER_NAME:
        raise BAD_SKILL("SKILL.md: `name` is too long for the name of a folder")
    return name


def _fields(front_matter: str) -> dict[str, yaml.Node]:
    """Nodes, and not values: `version: 1.10` stays as it was written, no tag is acted on, and no alias expanded."""
    try:
        return _mapping("the YAML", yaml.compose(front_matter, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BAD_SKILL(
            f"SKILL.md, line {line}: {error.problem}. Use plain spaces, not tabs or no-break spaces, "
            "and put quotes round a value with `: ` in it"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise BAD_SKILL("SKILL.md: the YAML holds a character that YAML does not allow") from None
    except RecursionError:
        raise BAD_SKILL("SKILL.md: the YAML is nested too deeply") from None


def _mapping(what: str, node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise BAD_SKILL(f"SKILL.md: {what} must be lines of `key: value`")
    found: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if (name := _string("a key", key)) in found:
            raise BAD_SKILL(f"SKILL.md, line {key.start_mark.line + 1}: this key was given before")
        found[name] = value
    return found


def _string(what: str, node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode) and "\0" not in node.value:
        with suppress(UnicodeError):  # Escapes may spell a character as two surrogates, as JSON does, or only half.
            return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16").strip()
    raise BAD_SKILL(f"SKILL.md, line {node.start_mark.line + 1}: {what} must be text, not a list or a mapping")


def lay_out(folder: Path, texts: Mapping[str, str]) -> None:
    """Make the folder hold these skills, by name, and no others."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "SKILL.md").write_bytes(text.encode())
