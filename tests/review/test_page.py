"""`report.html` in a real browser, alone in a folder, to show that it needs no other file."""

import re
import shlex
import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from commands import FREEZEPROOF, ROOT, backend_file, freezeproof, report_in
from freezeproof_faults.waiting import wait_until
from in_process import unruly
from program_files import till

pytestmark = [pytest.mark.slow, pytest.mark.needs("toxiproxy", "chromium"), pytest.mark.xdist_group("review")]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
KINDS = ["ready", "killed", "many", "interrupted", "crash", "review"]
CRASH, MUTANT = "acme-tally.crash", "effects/lost-sender-means-failure"
expect.set_options(timeout=60_000)


def interrupt_a_run(folder):
    only = ("--only=domain.replay-same-input", "--only=domain.replay-other-input", "--jobs=1")
    command = [*FREEZEPROOF, "run", "--backend", unruly(folder, "waits"), *only, "--out=interrupted"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        assert wait_until((folder / "waiting").exists, 300)
        process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def pages(tested, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    project = tested.copy(folder / "a project")
    project.freeze("--answer=No: <u>all</u> are needed.")
    project.waive(f"{CRASH}/counts-once")
    project("report", "bad", "--since=good")
    mutant = {"app": "freezeproof_mutants.app:create_app", "env": {"FREEZEPROOF_MUTANT": MUTANT}}
    rows = ("--only=effects.crash-*", "--only=effects.reply-lost", "--only=system.recovery-*")
    freezeproof(
        "run", "--backend", backend_file(folder, **mutant), *rows, "--jobs=1", "--out=many", cwd=folder, status=1
    )
    interrupt_a_run(folder)
    freezeproof("crash", till(folder, "keyless"), "--out=crash", cwd=folder, status=1)
    found = {"ready": project.folder / "good", "killed": project.folder / "bad"}
    found |= {name: folder / name for name in ("many", "interrupted", "crash")}
    return {name: path / "report.html" for name, path in found.items()} | {"review": project.folder / "review.html"}


@pytest.fixture(scope="module")
def browser(pages):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def open_page(browser, pages, tmp_path):
    trouble, page = [], browser.new_page()
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.endswith(".html") or trouble.append(request.url))

    def open_page(kind, address=""):
        page.goto("about:blank")
        page.goto(f"file://{shutil.copy(pages[kind], tmp_path)}{address}")
        return page

    yield open_page
    page.close()
    assert trouble == []


def open_everything(page):
    """With one timeline, and one step of it."""
    page.evaluate("""async () => {
        await Promise.all(rows.map(drawRow));
        for (const each of document.querySelectorAll("details:not(.run)")) each.open = true;
        const run = (document.querySelector(".run:has(> summary .FAIL)") ?? document.querySelector(".run"));
        run.open = true;
        run.draw();
        run.querySelector(".step details").open = true;
    }""")


def printed(page, folder):
    page.pdf(path=folder / "page.pdf", format="A4")
    text = subprocess.run(["pdftotext", folder / "page.pdf", "-"], capture_output=True, text=True, check=True).stdout
    return " ".join(text.split())


def test_a_ready_run_opens_on_the_answer_and_leaves_the_questions_to_a_person(open_page):
    page = open_page("ready")

    expect(page.locator("h1")).to_have_text("1 of 1 module is ready for review")
    expect(page.locator(".brand")).to_contain_text("acme <b>")
    expect(page.locator("#grid tbody td.PASS")).to_have_count(3)
    expect(page.locator("#not-tested")).to_contain_text("Power loss")
    expect(page.locator(".questions > li")).to_have_count(9)
    expect(page.locator(".questions .badge")).to_have_count(0)
    page.get_by_text("2 kills", exact=True).click()
    expect(page.locator(".windows li:visible")).to_have_count(2)


def test_a_failure_caused_by_a_kill_reads_as_a_story(open_page, tested):
    page = open_page("killed")
    story = page.locator(".failure[open]")

    expect(story.locator(".promise strong")).to_have_text("A retry counts nothing more.")
    expect(story.locator(".struck")).to_have_text("kill: after commit acme-tally #1")
    expect(story.locator(".differences tbody td")).to_have_text(["total", "1", "2"])
    expect(story.locator("mark")).to_have_text(["1", "2"])
    expect(story.locator(".exchange")).to_contain_text('200 {"total": 2, "remark": "<img src=x>"}')
    expect(story.locator(".logs")).to_contain_text("counting key-1 <script>")
    command = shlex.split(story.locator(".command").inner_text())
    assert command == ["freezeproof", "replay", "bad", CRASH, "--backend", "backend.toml"]

    story.locator(".struck a").click()

    run = page.locator(".run[open]")
    expect(run.locator(".step.addressed")).to_contain_text("kill: after commit")
    steps = run.locator(".fault, .process", has_text="backend").all_inner_texts()
    assert [re.search("started|kill:|SIGKILL", each)[0] for each in steps] == ["started", "kill:", "SIGKILL", "started"]
    expect(run.locator(".suspect")).to_have_count(2)
    expect(run.locator(".assertions li")).to_have_text(["the tally can be read"])
    expect(run.locator(".clause")).to_contain_text(["passed: the tally can be read"])
    expect(page.locator(".statements .badge")).to_have_text(["FAIL", "PASS"])
    expect(page.locator("img, u, b, i")).to_have_count(0)


def test_everything_has_an_address_that_follows_what_is_opened(open_page):
    page = open_page("killed")
    page.locator(f"[id='{CRASH}'] > summary").click()
    assert page.url.endswith(f"#{CRASH}")
    page.locator(".run > summary", has_text="FAIL").click()
    assert re.search(f"#{CRASH}/run-[0-9a-f]{{8}}$", page.url)
    page.locator(".step.violated .number").click()
    address = "#" + page.url.partition("#")[2]

    expect(open_page("killed", address).locator(".step.violated.addressed")).to_be_in_viewport()
    for address in (f"{CRASH}/readable", "module-acme-tally/B14.6", "module-acme-tally/sign-off", "legend"):
        expect(open_page("killed", f"#{address}").locator(f"[id='{address}']")).to_be_in_viewport()
    expect(open_page("killed", "#%E0%A4%A").locator("h1")).to_be_visible()


@pytest.mark.parametrize("kind", KINDS)
def test_every_link_leads_to_a_place_in_the_page_and_every_run_opens(open_page, pages, kind):
    page = open_page(kind)

    dead = page.evaluate("""async () => {
        await Promise.all(rows.map(drawRow));
        for (const run of document.querySelectorAll(".run")) run.draw();
        const links = [...document.querySelectorAll("a")].map((link) => link.getAttribute("href"));
        const leads = (to) => to.startsWith("#find") || (to[0] === "#" && document.getElementById(decoded(to)));
        return links.filter((to) => !leads(to));
    }""")

    assert dead == []
    rows = report_in(pages["killed" if kind == "review" else kind].parent)["requirements"]
    expect(page.locator(".run .chart")).to_have_count(sum(len(c["runs"]) for row in rows for c in row["checks"]))


def test_a_cell_of_the_grid_opens_all_its_rows_and_a_partial_run_ticks_none(open_page):
    page = open_page("many")
    cell = page.locator("#grid tr", has_text="effects").locator("td.FAIL a").first
    count = int(cell.inner_text().rpartition("/")[2])

    cell.click()

    assert count > 1
    expect(page.locator(".section[open] .row-link")).to_have_count(count)
    expect(page.locator("#grid td.PASS")).to_have_count(0)
    page.locator(".section[open] .row-link").first.click()
    expect(page.locator(".row[open] .stated")).to_contain_text("B14.")


def test_many_failures_are_a_list_and_a_timeline_of_many_parties_keeps_its_words_in_sight(open_page):
    page = open_page("many")
    assert page.locator(".failure").count() > 3
    expect(page.locator(".failure[open]")).to_have_count(1)

    journey = page.locator("[id='failure-system.recovery-without-traces']")
    journey.locator("summary").click()
    journey.get_by_text("The whole timeline").click()

    chart = page.locator(".run[open] .chart")
    expect(chart.locator(".lanes span").nth(10)).to_be_attached()
    assert chart.evaluate("chart => chart.scrollWidth <= chart.clientWidth")
    assert chart.locator(".step:visible .label").first.bounding_box()["width"] > 400
    expect(chart.locator(".polling:visible")).to_have_count(0)
    page.locator(".run[open]").get_by_label("steps of polling").check()
    expect(chart.locator(".polling").first).to_be_visible()


def test_search_is_the_first_thing_that_takes_typing_and_reads_the_text(open_page):
    page = open_page("killed")
    for _ in range(4):
        page.keyboard.press("Tab")

    page.keyboard.type("after the RESTART read")

    expect(page.locator("#search")).to_be_in_viewport()
    expect(page.locator("#found a")).to_have_text([CRASH])
    expect(open_page("killed", "#" + page.url.partition("#")[2]).locator("#found a")).to_have_text([CRASH])
    page.locator("#search").fill("counting key-1")
    page.locator("#found a").press("Enter")
    expect(page.locator(".failure > summary")).to_be_focused()
    page.get_by_role("link", name="1 PASS", exact=True).click()
    expect(page.locator("#found a")).to_have_text(["acme-tally.distinct-keys"])
    expect(page.locator("#search")).to_have_value("")


def test_given_an_earlier_folder_it_opens_on_what_changed_and_shows_waivers_and_sign_offs(open_page):
    page = open_page("review")

    expect(page.locator("h1")).to_contain_text("with waivers")
    expect(page.locator("h2").first).to_contain_text("What has changed since")
    expect(page.locator("#changed")).to_be_in_viewport()
    expect(page.locator("#changed tbody td:first-child a")).to_have_text(["acme-tally", CRASH, f"{CRASH}/counts-once"])
    expect(page.locator("main")).to_contain_text("source files: server/main.py")
    expect(page.locator("#readiness")).to_contain_text("waived by the <i>lead until 2999-01-01")
    expect(page.locator(".said")).to_contain_text("of other evidence: No: <u>all</u> are needed.")


def test_an_interrupted_run_says_so_and_shows_no_pass(open_page):
    page = open_page("interrupted")

    expect(page.locator("header .warning")).to_contain_text("did not finish")
    expect(page.locator(".unjudged")).to_contain_text("domain.replay-other-input")
    expect(page.locator("main .PASS, main .READY")).to_have_count(0)


def test_a_crash_test_leads_from_each_point_to_its_timeline(open_page):
    page = open_page("crash")

    expect(page.locator(".command")).to_contain_text("--program")
    page.locator("#crash-points tr", has_text="FAIL").locator("a").first.click()
    expect(page.locator(".run[open] .fault")).to_contain_text("kill")


@pytest.mark.needs("pdftotext")
def test_it_prints_as_a_form_whatever_was_searched_for(open_page, tmp_path):
    page = open_page("killed", "#find?text=nothing-like-this")

    text = printed(page, tmp_path)

    wanted = ["NOT READY", "Must hold. The tally is two", "The tally can be read after the restart", "counting key-1"]
    wanted += ["I object, because", "Reviewer", "Signature", "Evidence digest"]
    assert [each for each in wanted if each not in text] == []
    assert text.count("No, because") == 9
    expect(page.locator(".row[open]")).to_have_count(0)


@pytest.mark.needs("axe")
@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (390, "dark")])
@pytest.mark.parametrize("kind", KINDS)
def test_it_is_accessible_and_fits_the_screen(open_page, kind, width, theme):
    page = open_page(kind)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=theme)
    if kind == "many":  # With all of it open, axe would take minutes.
        page.locator(".failure .struck a").first.click()
        expect(page.locator(".step.addressed")).to_be_visible()
    else:
        open_everything(page)
    page.evaluate((ROOT / "tests/browser/node_modules/axe-core/axe.min.js").read_text())

    found = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]

    assert {each["id"]: each["nodes"][0]["html"] for each in found} == {}
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") is (theme == "light")
    expect(page.locator("#find")).to_have_css("position", "static")  # So it cannot cover what has the focus.
