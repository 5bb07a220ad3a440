"""All that the harness and the judge need to know of the made-up protocol that codec.py describes."""

import re
from functools import partial

from nyro_conformance.framing import SSE
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.additions import Additions
from nyro_conformance.protocols.facts.client import ClientHabits
from nyro_conformance.protocols.facts.endpoints import Endpoints
from nyro_conformance.protocols.facts.recognition import Fit, Recognition
from nyro_conformance.protocols.facts.requests import RequestFacts, SettingPaths
from nyro_conformance.protocols.facts.responses import ContentFacts, ErrorFacts, ResponseFacts, StopFacts, UsageFacts
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_conformance.protocols.facts.validity import Ending, Envelope, Grammar, Validity, Words
from nyro_conformance.protocols.facts.variants import Variants
from nyro_conformance.protocols.shared import recognition
from nyro_conformance.protocols.shared.addressing import address_in_body, body_asks_for_stream
from nyro_conformance.protocols.shared.carry import carry_table
from nyro_conformance.protocols.shared.responses import latest_counts
from nyro_conformance.protocols.shared.settings import core_settings
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side
from nyro_ir.protocol import declare_protocol
from nyro_ir.response import StopReason

RULES = RuleSet(Side.REQUEST, Feature.SHAPE, Harm.BREAKAGE)
NO_TURNS = RULES.add(
    "api.toy.turns", MUST, Change.INVALID, "A request has turns.", "codec.py", title="A request has no turns"
)
_CARRIED = ("setting.temperature", "setting.top_p", "setting.max_tokens", "usage.cache_read_tokens")


def _check_request(request):
    if not objects(request.body, "turns"):
        yield NO_TURNS("The request has no turn.")


def _ending(events):
    kinds = {string(event.payload, "event") for event in events}
    return Ending(finished="end" in kinds, failed="error" in kinds)


def _nothing(*_):
    return ()


SPEC = ProtocolSpec(
    protocol=declare_protocol("toy"),
    title="Toy",
    short_title="toy",
    carry={feature: "must" if feature in _CARRIED else "none" for feature in carry_table()["features"]},
    framings=(SSE,),
    endpoints=Endpoints(
        vendor="Toy",
        method="POST",
        path_endings=("/toy/talk",),
        default_model="toy-1",
        key_place="bearer",
        judged_headers=(),
        turns_key="turns",
        address=partial(address_in_body, "/toy/talk"),
        asks_for_stream=body_asks_for_stream,
        framing_asked=lambda path: SSE,
        side_endpoints=None,
        token_count=None,
        model_list=None,
        websocket=None,
    ),
    client=ClientHabits(
        headers={"content-type": "application/json"},
        user_texts=lambda body: [(turn, "text") for turn in objects(body, "turns") if turn.get("who") == "user"],
        identifier_paths=(),
        usage_switch=None,
        candidate_count=None,
        expects_reasoning=lambda request: False,
        hosted_tool_paths=(),
        streamed_text_key="text",
        history=lambda body: body["turns"],
        model_turn=lambda got: [{"who": "bot", "text": "".join(string(one, "text") for one in got.payloads)}],
        documented_turn=None,
        agent_memory=None,
        gateway_guide=None,
        calls_in=lambda turn: [],
        user_turn=lambda results, text: [{"who": "user", "text": text}],
        replay_by_id=None,
    ),
    upstream=UpstreamHabits(
        response_id_prefix="toy",
        stock_members={},
        add_usual_members=lambda payloads, request: None,
        issued_id_keys=frozenset({"id"}),
        argument_keys=frozenset(),
        shown_content=lambda content, asked: content,
        is_usage_event=None,
        error_as_response=None,
        styled_stream=lambda stream: stream,
        indented_framings=(),
    ),
    requests=RequestFacts(
        read_settings=core_settings,
        paths=SettingPaths(
            reasoning=(),
            shown_reasoning=(),
            output_format=(),
            output_schema=(),
            hosted_tools=(),
            tool_choice=(),
            tool_schema=(),
            unhomed={},
        ),
        accepts_blank_text=True,
        accepts_space_after_prefill=True,
        needs_a_turn=True,
        max_stops=None,
        max_temperature=1,
        min_output_tokens=1,
        read_resolution=None,
        breakpoint_key=None,
        max_seed=None,
        json_mode_needs_word=False,
        model_turns_hold_media=False,
        tool_name=re.compile(".*"),
        tools_are_strict_by_default=False,
        limits_tools_without_requiring_one=False,
        schema_subset=None,
        refused_at_tool_root=(),
        refused_in_pattern=None,
        max_strict_tools=None,
        has_openapi_schemas=False,
        arguments_are_objects=True,
        results_are_json_values=False,
        pairs_results_by_name=False,
        calls_end_their_turn=False,
        results_follow_calls_at_once=True,
        calls_need_user_turn=False,
        user_speaks_first=False,
        most_tools=None,
        can_forbid_calls=True,
        history_needs_tools=False,
        documents_need_text=False,
        results_have_tool_kind=False,
        effort_stand_ins={},
        min_thinking_budget=None,
        thinking_mode_varies_by_model=False,
        thinking_pins_sampling=False,
        cannot_think=lambda request, settings: True,
        accepts_unsigned_reasoning=False,
        accepts_repeated_signatures=False,
        signs_any_block=False,
        signature_covers_thinking=False,
        signatures_are_bytes=False,
        holds_foreign_signatures=False,
        shares_signatures_of=None,
        signature_placeholders=frozenset(),
        stored_turns=None,
        setting_fields=frozenset(),
        steering_fields={},
        candidates_field=None,
        unordered_keys=frozenset(),
        stream_only_keys=frozenset(),
        message_keys=frozenset(),
        unhomed_keys=frozenset(),
        accepts_snake_case=False,
        family=None,
        family_fields=(),
        additions=Additions(
            defaults={}, needed_by_translations={}, steers_model=lambda path, value: False, unlocked_by_flags={}
        ),
        refuses_other_content_types=False,
        flags_header=None,
        flagged_keys={},
    ),
    responses=ResponseFacts(
        content=ContentFacts(
            has_refusal_blocks=False,
            has_reasoning_summaries=False,
            has_tool_kinds=False,
            argument_texts=None,
            repeated_bodies=_nothing,
            reasoning_texts=_nothing,
            documented_members=lambda payloads: {},
            has_raw_reasoning=lambda payloads: False,
            is_default=lambda name, value: False,
            echoes_request=False,
            identity_paths={},
        ),
        stops=StopFacts(
            read_word=lambda payload: string(payload, "stop"),
            words={
                StopReason.END_TURN: ("done",),
                StopReason.STOP_SEQUENCE: ("done",),
                StopReason.TOOL_USE: ("done",),
                StopReason.MAX_TOKENS: ("full",),
                StopReason.CONTENT_FILTER: ("blocked",),
                StopReason.REFUSAL: ("blocked",),
            },
            failure_words=(),
            invalid_output={},
            blocks_prompt=lambda payload: False,
        ),
        usage=UsageFacts(
            paths=(("usage",),),
            merge=latest_counts,
            sums={"input_tokens": ("/read",), "cache_read_tokens": ("/reread",), "output_tokens": ("/written",)},
            details_are_optional=True,
            total_is_optional=False,
            is_asked_for_in_stream=lambda body: True,
        ),
        errors=ErrorFacts(
            labels=lambda headers, body: {},
            kind_label=None,
            kind_words={},
            has_codes_for_fine_kinds=False,
            envelope_start=re.compile(r'\{\s*"error"'),
            sdk_raises_at_error_event=True,
            closing_event=None,
        ),
    ),
    validity=Validity(
        rules=(RULES,),
        malformed_request=NO_TURNS,
        check_request=_check_request,
        check_headers=_nothing,
        check_response=_nothing,
        grammar=Grammar(
            ending=_ending,
            is_error=lambda event: dig(event.payload, "event") == "error",
            is_skipped=lambda event: False,
            stops_at_done=False,
            form_rules={},
            standalone=frozenset(),
            sends_bare_errors=False,
            check_events=_nothing,
            check_order=_nothing,
        ),
        words=Words(
            role="bot",
            stops=frozenset({"done", "full", "blocked"}),
            ignores_case=False,
            find_roles=_nothing,
            find_stops=_nothing,
        ),
        envelope=Envelope(members={"/error/message": (str,)}, wrapper=("error",), may_be_in_list=False, lookalikes={}),
        schemas=None,
        undeclared_fields=frozenset(),
        mistaken_for=(),
    ),
    recognition=Recognition(
        has_common_path=False,
        other_api_paths=(),
        path_names_model=False,
        shows_mode=recognition.body_shows_mode,
        mode_keys=("stream",),
        kept_headers=(),
        request_members=("turns",),
        response_members=("text",),
        fits_request=partial(recognition.fit_by_keys, keys=("turns",)),
        fits_response=lambda body: Fit.NONE,
        fits_error=lambda headers, body: Fit.NONE,
        error_message=recognition.message_in_error_object,
        error_status=lambda body: dig(body, "error", "status"),
        streams=None,
        scrubbing=None,
    ),
    sdk=None,
    samples=None,
    variants=Variants(faults=None, event_name_key=None, places=None, rewrites=()),
)
