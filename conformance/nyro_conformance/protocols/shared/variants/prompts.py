"""Other ways to write the same turns and tool results."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.variants import Draft
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream
from nyro_conformance.protocols.shared.variants.wire import as_parts, is_plain_text, replace_turns, results_in, turns
from nyro_ir.jsonio import JsonObject, dumps, dumps_text

RESULTS = "history/*result*,values/*json*,values/*whitespace"
RESULTS_WITH_MEDIA = "history/*image*,history/pdf-*,agents/*"


@toward_upstream("text/*,system/*,values/*whitespace,history/*-result")
def strings_as_parts(draft: Draft) -> None:
    for holder, key in draft.places.contents(draft.body):
        if string(holder, key).strip():
            holder[key] = as_parts(draft.places, holder, key)


@toward_upstream("text/hello,spellings/*,values/*whitespace")
def lone_parts_as_strings(draft: Draft) -> None:
    for holder, key in draft.places.contents(draft.body):
        parts = objects(holder, key)
        if len(parts) == 1 and is_plain_text(parts[0]) and "id" not in holder:
            holder[key] = parts[0]["text"]


def _join_texts(draft: Draft, separator: str) -> None:
    for holder, key in draft.places.contents(draft.body):
        if not objects(holder, key):
            continue
        joined = []
        for is_plain, run in groupby(holder[key], is_plain_text):
            parts = list(run)
            if is_plain:
                parts = [parts[0] | {"text": separator.join(part["text"] for part in parts)}]
            joined += parts
        holder[key] = joined


# This harms a request with Claude Code's attribution block, since Anthropic discards all that is joined to that.
@toward_upstream(
    "text/*part*,system/*part*,system/repeated-*,history/result-in-parts,cache/*,turns/*text,"
    "agents/*-tool-names,agents/chat-*,agents/codex-*,agents/gemini-cli-*,agents/opencode-*,"
    "agents/claude-code-edit,agents/claude-code-interrupted",
    modes="*",
)
def texts_joined_by_blank_lines(draft: Draft) -> None:
    _join_texts(draft, "\n\n")


@toward_upstream("text/*part*,system/*part*,history/result-in-parts")
def texts_joined_by_nothing(draft: Draft) -> None:
    _join_texts(draft, "")


@toward_upstream("text/*part*,text/adjacent-*,media/interleaved")
def user_turns_split(draft: Draft) -> None:
    """One turn for each part, except that the results of one step stay together."""
    key = draft.places.parts_key
    split: list[JsonObject] = []
    for turn in turns(draft):
        parts = objects(turn, key)
        has_blank = any(is_plain_text(part) and not part["text"].strip() for part in parts)
        stays_whole = "id" in turn or has_blank or results_in(draft.places, turn)
        if turn.get("role") == "user" and parts and not stays_whole:
            split += [turn | {key: [part]} for part in parts]
        else:
            split.append(turn)
    replace_turns(draft, split)


@toward_upstream("history/*out-of-order,history/gemini-*,history/twelve-*")
def results_in_order_of_calls(draft: Draft) -> None:
    places = draft.places
    ids = [call.get(places.call_id_key) for call in places.calls(draft.body)]
    results = places.results(draft.body)
    if len(set(ids)) != len(ids) or any(result.get(places.result_id_key) not in ids for result in results):
        return
    # A cache breakpoint covers all that stands before it, so its block must stay where it is.
    if b"cache_control" in dumps(results):
        return
    ordered = sorted((dict(result) for result in results), key=lambda one: ids.index(one.get(places.result_id_key)))
    for result, content in zip(results, ordered, strict=True):
        result.clear()
        result.update(content)


def edit_results(draft: Draft, rewrite: Callable[[Any], Any]) -> None:
    for result in draft.places.results(draft.body):
        draft.places.edit_result(result, rewrite)


@toward_upstream(RESULTS)
def results_wrapped_as_content(draft: Draft) -> None:
    """This and the next two suit only a protocol whose results are JSON values."""
    edit_results(draft, lambda said: {"content": said})


@toward_upstream(RESULTS)
def results_wrapped_as_output(draft: Draft) -> None:
    edit_results(draft, lambda said: {"output": {"content": said}})


@toward_upstream(RESULTS)
def results_stringified(draft: Draft) -> None:
    edit_results(draft, lambda said: said if type(said) is str else dumps_text(said))


def move_result_media(draft: Draft, take_media: Callable[[JsonObject], list[JsonObject]]) -> None:
    """To a user's turn after the results. `take_media` removes the media from one result, and returns them."""
    places, rebuilt = draft.places, []
    moved: list[JsonObject] = []

    def add_media_turn() -> None:
        if moved:
            label = places.text_part("Files from the tools:", "user")
            rebuilt.append({"role": "user", places.parts_key: [label, *moved]})
            moved.clear()

    for turn in turns(draft):
        results = results_in(places, turn)
        if not results:
            add_media_turn()
        rebuilt.append(turn)
        for result in results:
            moved.extend(take_media(result))
    add_media_turn()
    replace_turns(draft, rebuilt)
