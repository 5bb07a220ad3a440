"""The page, opened from a file in Chromium. The tests share one tab, and load a page only if it is another."""

import base64
import shutil
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from nyro_conformance.reports.bug_report import render_bug_reports
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.reports.page import payload, render_page
from nyro_conformance.reports.saved import load_report
from nyro_conformance.results import Scope
from nyro_conformance.rules import SHOULD
from tests.conformance.reports.sample import agents_run, check, events, hostile, report_of, rival, sample, turn

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OLD_REPORT = Path(__file__).parents[2] / "compatibility/release-1/report.json"
WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 400, "height": 800}
TEXT, USAGE = "request.text.lost", "response.usage.changed:input"
NONCE = "nyro0123456789abcdef"


@pytest.fixture(scope="module")
def tab():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=QUIET)
        context = browser.new_context(offline=True, viewport=WIDE, permissions=["clipboard-read", "clipboard-write"])
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        yield page, problems


@pytest.fixture(scope="module")
def address_of(tmp_path_factory):
    @cache
    def write(makers):
        path = tmp_path_factory.mktemp("page") / "report.html"
        path.write_text(render_page([make() for make in makers]), "utf-8")
        return path.as_uri()

    return write


@pytest.fixture
def visit(tab, address_of):
    """Opens the reports that some functions make. The test fails if the page logs an error or loads anything."""
    page, problems = tab

    def open_page(*makers, state=""):
        page.goto(f"{address_of(makers)}#{state}")
        page.locator("#checks:visible").wait_for()
        # The event of a changed address comes later than `goto` returns.
        page.evaluate("dispatchEvent(new Event('hashchange'))")
        return page

    problems.clear()
    yield open_page
    page.set_viewport_size(WIDE)
    assert problems == []


def told(case, cause, route, mode="json", **options):
    """A check whose finding names it."""
    result = replace(check(case, cause, route=route, **options), mode=mode)
    replay = f"nyro-conformance show {case} --route {route} --mode {mode} --target toy"
    message = f"{'A token' if cause == USAGE else 'Text'} is lost on {route}."
    result.findings = [replace(result.findings[0], message=message, replay=replay, harm="meaning")]
    return result


def spread():
    """Each route has another cause as its largest. The last protocol is one that this release lacks."""
    hello = told("text/hello", TEXT, "anthropic:gemini", "stream")
    hello.findings = [replace(hello.findings[0], sent_at="/say")]
    hello.messages = turn({"say": f"{NONCE}Hi"}, {}, events({"type": "stop"}).replace("\n", "\r"), "")
    hello.messages[3].body_base64 = base64.b64encode(b"\0\0\0\x10\xff").decode()
    return report_of(
        hello,
        *(told(f"own/{name}", TEXT, "anthropic:gemini") for name in "abc"),
        told("own/a", USAGE, "anthropic:gemini", "stream"),
        told("own/d", TEXT, "gemini:future"),
        *(told(f"own/{name}", USAGE, "gemini:future") for name in "ef"),
        told("own/g", "response.quirk.misread", "gemini:gemini", level=SHOULD),
        date="2026-05-14T09:30:00Z",
        version="1.2.3",
        scopes=[Scope(9, cases=("own/*", "text/hello"))],
    )


def cases(page):
    return page.locator(".check code")


def titles(page):
    return page.locator(".cause .title b")


def row(parent, label):
    return parent.locator(f"dt:text-is('{label}') + dd").first


def test_the_heading_says_what_came_of_which_checks_when_and_by_which_version(visit):
    verdict = visit(spread).locator(".verdict")
    expect(verdict.locator("h1")).to_have_text("toy failed on a subset")
    expect(verdict).to_contain_text("8 cases on 3 routes, 2026-05-14T09:30:00Z, nyro-conformance 1.2.3")
    expect(verdict).to_contain_text("--case 'own/*' --case text/hello")


@pytest.mark.parametrize(("outcome", "words"), [("pass", ">passed</span></h1>"), ("error", "1 of 2 checks got no")])
def test_the_verdict_needs_no_script(outcome, words):
    assert words in render_page([report_of(check("a/x"), check("a/y", outcome=outcome))])


def test_all_under_a_filter_belongs_to_the_filtered_checks(visit):
    page = visit(spread)
    expect(titles(page).first).to_have_text(f"Bug {TEXT}")
    expect(page.locator(".reach").first).to_have_text(
        "5 checks on 2 routes; fixing it alone mends 5; affects Claude Code"
    )
    page.locator(".grid").get_by_label("gemini:future").click()
    expect(titles(page)).to_have_text([f"Bug {USAGE}", f"Bug {TEXT}"])
    expect(page.locator(".reach")).to_contain_text(["2 checks on 1 route; fixing it alone mends 2", "1 check on 1"])
    expect(cases(page)).to_have_text(["own/e", "own/f", "own/d"])
    text = page.locator(".cause").last
    expect(row(text, "example")).to_have_text("own/d [gemini:future, json]")
    expect(row(text, "message")).to_have_text("Text is lost on gemini:future.")
    expect(row(text, "routes")).to_have_text("gemini:future")
    expect(row(text, "replay")).to_contain_text("show own/d --route gemini:future")
    expect(row(text, "report")).to_contain_text(f"show --cause {TEXT} own/d --route gemini:future")
    expect(page.locator("#causes")).not_to_contain_text("anthropic:gemini")


def test_a_link_shows_its_filters_and_the_tables_follow_them(visit):
    page = visit(spread, state="mode=stream&route=anthropic:*")
    expect(page.locator(".chip")).to_have_text(["route: anthropic:*", "mode: stream"])
    expect(page.locator("#filtered")).to_contain_text("2 of 9 checks: 2 fail")
    expect(page.locator(".grid .fail")).to_have_text(["2/2"])
    expect(page.locator(".map .fail")).to_have_text(["1", "1"])
    page.get_by_role("button", name="Clear").click()
    expect(cases(page)).to_have_count(9)


@pytest.mark.parametrize(
    ("words", "causes", "checks"),
    [
        ("token USAGE", [USAGE], 3),
        ("response.usage.changed", [USAGE], 3),
        ("a token is", [USAGE], 3),
        ("/d", [TEXT], 1),
    ],
)
def test_search_covers_causes_rules_messages_and_cases(visit, words, causes, checks):
    page = visit(spread)
    page.get_by_role("searchbox").fill(words)
    expect(titles(page)).to_have_text([f"Bug {cause}" for cause in causes])
    expect(cases(page)).to_have_count(checks)


def test_a_search_that_finds_nothing_does_not_read_as_a_clean_run(visit):
    expect(visit(spread, state="q=nowhere").locator("#causes")).to_contain_text("Nothing matches these filters")


@pytest.mark.parametrize("name", ["check", "cause", "route", "gateway", "report"])
def test_a_dead_link_says_so(visit, name):
    expect(visit(spread, state=f"{name}=gone").get_by_role("alert")).to_contain_text("“gone”")


def test_a_bug_report_and_a_command_are_copied(visit):
    page, report = visit(spread), spread()
    row(page.locator(".cause").first, "replay").get_by_role("button").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == causes_of(report)[0].example.finding.replay
    page.get_by_role("button", name="Bug report").first.click()
    page.get_by_role("button", name="Copy the bug report").click()
    expect(page.locator("dialog .copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == render_bug_reports(causes_of(report), report)[0]


def test_a_check_tells_its_purpose_and_its_rule_and_shows_its_bytes(visit):
    dialog = visit(spread, state="check=text/hello anthropic:gemini stream").locator("dialog")
    for label in ("purpose", "why", "source"):
        expect(row(dialog, label)).not_to_be_empty()
    expect(dialog.locator(".line.marked .nonce")).to_have_text(NONCE)
    expect(dialog.locator(".legend")).to_contain_text("is no fault")
    answer = dialog.locator(".leg").last
    answer.locator("summary").click()
    answer.get_by_label("Raw bytes").check()
    expect(answer.locator(".sides")).to_contain_text(r"event: stop\r")
    expect(answer.locator(".sides")).to_contain_text("00 00 00 10 ff")


def test_a_pass_with_a_lesser_finding_is_not_shown_as_clean(visit):
    page = visit(spread, state="check=own/g gemini:gemini json")
    expect(page.locator("#dialog-name .badge")).to_have_text(["pass", "warn"])
    expect(page.locator("dialog .notice")).to_contain_text("got something wrong")


def test_causes_come_in_the_order_of_the_other_reports_and_the_run_is_told_in_full(visit):
    page = visit(sample)
    expect(titles(page)).to_have_text([cause.title for cause in causes_of(sample())])
    expect(page.locator(".verdict .notice")).to_contain_text(["cut short", "did not occur", "repeated its upstream"])
    expect(page.locator("#unjudged .reason")).to_have_text(["the run stopped before this check", "It answered 404."])
    expect(page.locator(".grid").get_by_label("anthropic:gemini")).to_have_text("2/3")


def test_allowed_losses_lead_to_their_checks(visit):
    page = visit(sample)
    page.locator("#losses summary").click()
    page.get_by_role("button", name="top_k").click()
    expect(cases(page)).to_have_text(["settings/seed"])
    cases(page).click()
    expect(page.locator("dialog li")).to_have_text(["seed", "top_k"])


def test_across_protocols_only_values_are_compared(visit):
    page = visit(sample, state="check=errors/busy gemini:openai-chat json")
    expect(page.locator(".sides")).to_contain_text(['"ask": "why"', '"oops": "busy"'])
    expect(page.locator(".sides :is(del, ins, .del, .ins)")).to_have_count(0)


def test_on_a_narrow_screen_one_body_is_above_the_other(visit):
    page = visit(sample, state="check=text/greeting anthropic:anthropic stream")
    page.set_viewport_size(NARROW)
    request = page.locator(".sides").first
    last, first = request.locator(".line.left").last.bounding_box(), request.locator(".head.right").bounding_box()
    assert first["y"] > last["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]


def test_the_theme_follows_the_system_unless_told_and_outlasts_a_reload(visit):
    page = visit(sample)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.select_option("#theme", "light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_few_keys_reach_a_diff_and_come_back(visit):
    page = visit(sample)
    page.get_by_role("button", name="To the causes").focus()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    request = page.locator(".sides").first
    expect(request.locator(".del .text")).to_have_text(['"Hi",', '"loud": true'])
    expect(request.locator(".ins .text")).to_have_text(['"HI",', '"loud": 1,', '"__mark": null'])
    expect(request.locator(".marked .text")).to_have_text(['"Hi",', '"HI",'])
    page.get_by_role("button", name="Go to the line").last.click()
    expect(page.locator(".line:focus")).to_contain_text("ping")
    page.keyboard.press("Escape")
    expect(page.locator(".check").first).to_be_focused()
    page.locator(".grid button").first.focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chip")).to_have_text("route: anthropic:anthropic")


def test_a_comparison_tells_kept_from_untested_and_follows_the_filters(visit):
    page = visit(sample, rival)
    expect(page.locator(".matrix tr", has_text="bloat").locator("td")).to_have_text(["2 of 2", "0 of 1"])
    expect(page.locator(".matrix tr", has_text="wrapper").locator("td")).to_have_text(["1 of 1", "not tested"])
    expect(page.locator("#compared .notice")).to_contain_text("toy 8, rival 2. They share 1.")
    page.get_by_role("button", name="Compare only those").click()
    expect(page.locator(".matrix td")).to_have_text(["1 of 1", "0 of 1"])
    expect(page.locator("#compared .notice")).to_have_count(0)
    cases(page).first.click()
    page.locator("dialog").get_by_role("button", name="rival").click()
    expect(page.locator("#dialog-name .badge")).to_have_text("pass")


def test_a_run_of_agents_has_their_table_and_each_cause_names_those_that_it_reaches(visit):
    page = visit(agents_run)
    expect(page.locator(".agents th")).to_have_text(["gemini", "anthropic", "claude-code", "codex"])
    expect(page.locator(".agents tbody td")).to_have_text(["a result missing", "-", "-", "works, but loses the text"])
    expect(titles(page)).to_have_text([cause.title for cause in causes_of(agents_run())])
    expect(page.locator(".cause .reach")).to_contain_text(["affects Claude Code", "affects Codex"])
    expect(page.locator(".cause .stops")).to_have_text(["stops claude-code (a result missing)"])


def test_a_filter_leaves_only_the_agents_that_its_checks_affect(visit):
    expect(visit(spread).locator(".reach", has_text="affects Claude Code")).to_have_count(1)
    expect(visit(spread, state="mode=json").locator(".reach", has_text="affects")).to_have_count(0)


def test_text_from_a_gateway_stays_text(visit):
    page, markup = visit(hostile, rival), '</script><img src=x onerror="document.title=1">'
    page.get_by_role("button", name="List its checks").first.click()
    page.get_by_role("button", name="Bug report").first.click()
    expect(page.locator(".bug-report")).to_contain_text(markup)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Open this example").first.click()
    expect(page.locator("dialog dd").first).to_contain_text(markup)
    expect(page.locator(".sides").first).to_contain_text("</script><img src=x")
    expect(page.locator("img")).to_have_count(0)


def test_a_report_of_the_first_release_opens(visit):
    page = visit(lambda: load_report(OLD_REPORT))
    expect(titles(page)).to_have_count(len(causes_of(load_report(OLD_REPORT))))
    expect(page.locator(".verdict")).to_contain_text("no date and no version")
    expect(page.locator(".verdict")).to_contain_text("saved without causes")


def test_a_large_run_is_paged_and_keeps_the_messages_of_each_cause_on_each_route(visit, monkeypatch):
    results = [*(check(f"a/{number}", TEXT) for number in range(300)), check("b/rare", TEXT, route="gemini:gemini")]
    for result in results:
        result.messages = turn({"case": result.case}, {}, {}, {})
    monkeypatch.setattr(payload, "MESSAGE_BUDGET", 200)
    page = visit(lambda: report_of(*results))
    expect(cases(page)).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    cases(page).nth(149).click()
    expect(page.locator("dialog")).to_contain_text("left out to keep the page small")
    page.keyboard.press("Escape")
    page.select_option("[name=route]", "gemini:gemini")
    page.get_by_role("button", name="Open this example").click()
    expect(page.locator(".sides").first).to_contain_text('"case": "b/rare"')
