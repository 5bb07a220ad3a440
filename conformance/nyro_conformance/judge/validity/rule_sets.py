"""The validity rules, by module."""

from nyro_conformance.judge.grammar import anthropic as grammar_anthropic
from nyro_conformance.judge.grammar import chat as grammar_chat
from nyro_conformance.judge.grammar import gemini as grammar_gemini
from nyro_conformance.judge.grammar import items as grammar_items
from nyro_conformance.judge.grammar import responses as grammar_responses
from nyro_conformance.judge.grammar import words as grammar_words
from nyro_conformance.judge.validity import answers as validity_answers
from nyro_conformance.judge.validity import anthropic as validity_anthropic
from nyro_conformance.judge.validity import chat as validity_chat
from nyro_conformance.judge.validity import envelopes, schemas, streams
from nyro_conformance.judge.validity import gemini as validity_gemini
from nyro_conformance.judge.validity import gemini_schema as validity_gemini_schema
from nyro_conformance.judge.validity import responses as validity_responses

RULE_SETS = (
    envelopes.RULES,
    streams.RULES,
    grammar_anthropic.RULES,
    grammar_chat.RULES,
    grammar_gemini.RULES,
    grammar_items.RULES,
    grammar_responses.RULES,
    grammar_words.RULES,
    schemas.RULES,
    validity_answers.RULES,
    validity_anthropic.RULES,
    validity_chat.RULES,
    validity_gemini.RULES,
    validity_gemini_schema.RULES,
    validity_responses.RULES,
)
