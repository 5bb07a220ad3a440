"""The page, opened from a file in Chromium."""

import shutil

import msgspec
import pytest

from nyro_conformance.reports import write_reports
from nyro_conformance.reports.page import payload
from nyro_conformance.results import Report
from tests.conformance.reports.sample import MINIMAL, check, hostile, report_of, rival, sample, turn

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens reports. The test fails if the page logs an error or asks for anything but itself."""
    path, problems = tmp_path / "report.html", []
    context = browser.new_context(offline=True)
    page = context.new_page()
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url))

    def open_page(*reports, state=""):
        write_reports(reports, html=path)
        page.goto(path.as_uri() + state)
        page.locator(".checks:visible").wait_for()
        return page

    yield open_page
    context.close()
    assert problems == []


def cases(page):
    return page.locator(".check:visible code")


def test_the_worst_comes_first_and_the_run_is_told_in_full(visit):
    page = visit(sample())
    expect(page.locator(".rule code").first).to_have_text("request.greeting.changed")
    expect(cases(page).first).to_have_text("text/greeting")
    expect(page.locator(".notice:visible")).to_contain_text(
        ["cut short", "did not occur", "repeated its upstream call"]
    )
    expect(page.locator(".grid a[title^='anthropic:gemini']")).to_have_text("2/3 fail")


def test_filters_narrow_the_checks_and_the_findings(visit):
    page = visit(sample())
    page.get_by_label("usage on anthropic:gemini").click()
    expect(cases(page)).to_have_text(["usage/count", "usage/recount"])
    page.get_by_role("searchbox").fill("RECOUNT")
    expect(page.locator(".rule:visible summary")).to_contain_text(["bloat.changed 1 check on 1 route"])
    page.reload()
    expect(cases(page)).to_have_text(["usage/recount"])
    page.get_by_role("button", name="Clear").click()
    expect(cases(page)).to_have_count(10)
    page.select_option("[name=route]", "*:anthropic")
    page.select_option("[name=outcome]", "declined")
    expect(cases(page)).to_have_text(["media/sound"])


def test_allowed_losses_lead_to_their_checks(visit):
    page = visit(sample())
    page.locator(".losses summary").click()
    page.get_by_role("button", name="top_k").click()
    expect(cases(page)).to_have_text(["settings/seed"])
    cases(page).click()
    expect(page.locator("dialog li")).to_have_text(["seed", "top_k"])


def test_the_keyboard_reaches_a_diff_and_comes_back(visit):
    page = visit(sample())
    for key in ("Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(cases(page)).to_have_text(["text/greeting"])
    for _ in range(20):
        if not page.locator(".check:focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    request = page.locator(".sides").first
    expect(request.locator("td.del")).to_have_text(['"Hi",', '"loud": true'])
    expect(request.locator("td.ins")).to_have_text(['"HI",', '"loud": 1,', '"__mark": null'])
    expect(request.locator("td.marked:not(.number)")).to_have_text(['"Hi",', '"HI",'])
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator(".check")).to_be_focused()


def test_across_protocols_only_values_are_compared(visit):
    page = visit(sample(), state="#check=errors/busy gemini:openai-chat json")
    expect(page.locator(".sides")).to_contain_text(['"ask": "why"', '"oops": "busy"'])
    expect(page.locator(".sides :is(del, ins, .del, .ins)")).to_have_count(0)


def test_gateways_are_compared_by_rule_and_by_check(visit):
    page = visit(sample(), rival())
    row = page.locator(".matrix tr", has_text="bloat")
    expect(row.locator("td")).to_have_text(["2", "-"])
    row.locator("a").first.click()
    cases(page).first.click()
    page.locator("dialog").get_by_role("button", name="rival").click()
    expect(page.locator("#check-name .badge")).to_have_text("pass")
    expect(page.locator(".gateway:visible h1")).to_contain_text("rival")


def test_text_from_a_gateway_stays_text(visit):
    page = visit(hostile(), rival())
    page.locator(".rule summary").first.click()
    page.get_by_role("button", name="List its checks").first.click()
    page.get_by_role("button", name="Open this example").first.click()
    expect(page.locator("dialog dd").first).to_contain_text('</script><img src=x onerror="document.title=1">')
    expect(page.locator(".sides").first).to_contain_text("</script><img src=x")
    expect(page.locator("img")).to_have_count(0)


def test_the_page_follows_the_system_theme_unless_told(visit):
    page = visit(msgspec.convert(MINIMAL, Report))
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.select_option("#theme", "light")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_large_run_is_paged_and_keeps_the_messages_of_each_kind_of_fault(visit, monkeypatch):
    results = [*(check(f"a/{number}", "request.text.lost") for number in range(300)), check("b/rare", "stream.rare")]
    for result in results:
        result.messages = turn({"case": result.case}, {}, {}, {})
    monkeypatch.setattr(payload, "MESSAGE_BUDGET", 200)
    page = visit(report_of(*results))
    expect(cases(page)).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    cases(page).nth(199).click()
    expect(page.locator("dialog")).to_contain_text("left out to keep the page small")
    page.keyboard.press("Escape")
    page.select_option("[name=feature]", "b")
    cases(page).click()
    expect(page.locator(".sides").first).to_contain_text('"case": "b/rare"')
