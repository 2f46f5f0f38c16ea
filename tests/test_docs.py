import re
import runpy
import subprocess

import pytest

from commands import ROOT


@pytest.mark.parametrize("tool", ["module_pages", "evidence_schemas"])
def test_the_generated_pages_have_not_drifted_from_the_models(tool):
    script = runpy.run_path(str(ROOT / f"tools/{tool}.py"))
    generated = script["pages"]()
    committed = {path.name: path.read_text("utf-8") for path in script["FOLDER"].iterdir()}
    assert [name for name in committed | generated if committed.get(name) != generated.get(name)] == [], (
        "make contracts"
    )


@pytest.mark.needs("git")
def test_every_link_leads_to_a_file_and_a_heading():
    pages = subprocess.run(["git", "ls-files", "*.md"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    broken = []
    for page in (ROOT / name for name in pages.splitlines()):
        prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}
