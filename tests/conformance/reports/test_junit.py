from xml.etree.ElementTree import fromstring

from nyro_conformance.reports.junit import render_junit
from tests.conformance.reports.sample import hostile, rival, sample


def test_report(text_snapshot):
    assert render_junit([sample()]) == text_snapshot


def test_each_gateway_is_a_suite_and_the_totals_add_up():
    root = fromstring(render_junit([sample(), rival()]).encode())
    counts = [[int(node.get(name)) for name in ("tests", "failures", "errors", "skipped")] for node in (root, *root)]
    assert counts == [[13, 6, 1, 2], [11, 5, 1, 2], [2, 1, 0, 0]]


def test_text_from_a_gateway_leaves_the_xml_well_formed():
    root = fromstring(render_junit([hostile()]).encode())
    assert {node.tag for node in root[0][0]} == {"failure", "system-out"}
    assert r'title=1">]]> [bold]x[/] \x1b[2J\x00\ud800\uffff' in root.find(".//failure").get("message")
