import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.known import Known
from nyro_conformance.results import Outcome, Result
from nyro_conformance.rules import MUST
from tests.conformance.own_library import IN_PROCESS

LOST, CHANGED = "request.text.lost", "request.text.changed"
ROUTE = "anthropic:gemini"


def result(case, *causes, mode="json", route=ROUTE, level=MUST):
    findings = [Finding(cause.partition(":")[0], level, "", cause=cause, title="Its title") for cause in causes]
    return Result(case, route, mode, Outcome.FAIL if causes and level == MUST else Outcome.PASS, findings)


def entry(rule=LOST, case="text/*", reason="Ticket 7."):
    return f'[[known]]\nrule = "{rule}"\ncase = "{case}"\nreason = "{reason}"\n'


def test_a_known_fault_passes_a_mended_one_fails_and_an_update_clears_it(nyro, relays, tmp_path):
    def run(fault, *more):
        selection = ("--route", "openai-chat:openai-chat", "--case", "history/one-result")
        return nyro("run", "--target", relays.target(fault), *selection, "--known", tmp_path / "known.toml", *more)

    assert run("drops-results", "--update-known").status == 0
    assert "request.tool-result.lost" in (tmp_path / "known.toml").read_text()
    assert run("drops-results").out.endswith("2 known\n")
    mended = run("")
    assert (mended.status, "request.tool-result.lost" in mended.out) == (1, True)
    assert run("", "--update-known").status == 0
    assert "[[known]]" not in (tmp_path / "known.toml").read_text()


def test_a_new_fault_beside_a_known_one_still_fails():
    excused = Known(entry()).excuse(result("text/hello", LOST, CHANGED), strict=False)
    assert excused.outcome == Outcome.FAIL
    assert [finding.known for finding in excused.findings] == ["Ticket 7.", None]


def test_an_entry_is_stale_only_if_all_its_checks_ran_without_it():
    known, clean = Known(entry()), [result("text/hello")]
    assert [one.rule for one in known.stale(clean)] == [LOST]
    assert known.stale(clean, left_out=[("text/unicode", ROUTE, "json")]) == []
    assert known.stale([*clean, result("text/unicode", LOST)]) == []
    assert known.stale([result("tools/one-call")]) == []


def test_a_bom_crlf_and_capitals_change_nothing(tmp_path):
    (tmp_path / "k.toml").write_bytes(("\ufeff" + entry(LOST.upper(), "Text/*").replace("\n", "\r\n")).encode())
    assert Known.load(tmp_path / "k.toml").excuse(result("text/hello", LOST), strict=False).outcome == Outcome.KNOWN


@pytest.mark.parametrize(
    ("text", "cause"),
    [(entry(reason=""), "reason"), (entry().replace("rule", "rul"), "rul"), ("format = 9", "format 1"), ("[[", "key")],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(SetupError, match=cause):
        Known(text)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (entry("request.text.losst"), f"no rule 'request.text.losst'; did you mean '{LOST}'?"),
        (entry() + 'route = "antropic:gemini"', f"no route 'antropic:gemini'; did you mean '{ROUTE}'?"),
        (entry() + 'mode = "streamed"', "no mode 'streamed'; did you mean 'stream'?"),
        (entry(case="texts/*"), "no case 'texts/*'"),
    ],
)
def test_a_name_that_matches_nothing_gets_a_warning(nyro, tmp_path, text, told):
    (tmp_path / "k.toml").write_text(text)
    done = nyro("run", *IN_PROCESS, "--case", "text/hello", "--route", "gemini:gemini", "--known", tmp_path / "k.toml")
    assert (done.status, told in done.err) == (0, True)


def test_a_saved_run_gives_a_baseline_with_no_second_run(nyro, relays, tmp_path):
    known, saved = tmp_path / "known.toml", tmp_path / "run.json"
    known.write_text(entry(CHANGED))
    selection = ("--route", "openai-chat:openai-chat", "--case", "history/one-result", "--case", "text/hello")
    run = ("run", "--target", relays.target("drops-results"), *selection)
    assert nyro(*run, "--json", saved).status == 1
    assert nyro("report", saved, "--known", known, "--update-known").status == 0
    assert CHANGED in known.read_text(), "it may occur in a check that this run left out"
    assert nyro(*run, "--known", known).status == 0
