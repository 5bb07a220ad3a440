import re

from markdown_it import MarkdownIt
from msgspec.structs import replace

from nyro_conformance.reports.markdown import render_markdown
from tests.conformance.reports.sample import check, hostile, report_of, rival, sample

PARSER = MarkdownIt("commonmark").enable("table")


def test_report(text_snapshot):
    assert render_markdown([sample(), rival()]) == text_snapshot


def test_text_from_a_gateway_stands_only_in_code():
    html = PARSER.render(render_markdown([hostile(), rival()]).encode().decode())
    prose = re.sub(r"<code[^>]*>.*?</code>", "", html, flags=re.DOTALL)
    assert [word for word in ("script", "img", "octocat", "127.0.0.1", "heading", "|", "`") if word in prose] == []
    assert "<td><code>&lt;/script&gt;" in html


def test_a_huge_report_fits_a_job_summary_and_keeps_the_worst():
    results = [check(f"a/{number}", f"stream.rule-{number}") for number in range(400)]
    for result in results:
        result.findings = [replace(result.findings[0], title="語" * 500)]
    text = render_markdown(
        [report_of(*results, check("z/z", "request.text.lost"), target=name) for name in "abc"] + [rival()]
    )
    assert len(text.encode()) < 1 << 20
    assert "**1. FAIL** Bug request.text.lost" in text
    assert "does not fit in a job summary. The HTML report has it.</em></p>\n<h2>" in PARSER.render(text)
