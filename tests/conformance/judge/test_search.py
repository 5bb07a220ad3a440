"""The indexes that keep the judge linear give what a plain search gives."""

import random

from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.pairing import Match, json_key, pair_up
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_conformance.pointers import same_json


class CountedText(str):
    scans = 0

    def find(self, *arguments):
        self.scans += 1
        return super().find(*arguments)


def test_a_searchable_text_agrees_with_str_and_stops_scanning():
    chance = random.Random(0)
    plain = "".join(chance.choices(["a", "b", "ab" * 30, "é.", "\0", "\ud83c"], k=300))
    counted = CountedText(plain)
    text = SearchableText(counted)
    for _ in range(2000):
        first, start = chance.randrange(len(plain)), chance.randrange(len(plain))
        part = plain[first : first + chance.choice([1, 3, 47, 48, 49, 200])] + chance.choice(["", "", "b", "?"])
        assert text.find(part, start) == plain.find(part, start)
    assert [text.count(part) for part in ("", "aba", "?")] == [plain.count(part) for part in ("", "aba", "?")]
    assert counted.scans < 500


def test_each_copy_is_claimed_once_and_no_claim_spans_two_turns():
    texts = ReceivedTexts([("user", 0, "ok o"), ("user", 1, "k"), ("assistant", 2, "ok"), ("user", 3, "no ok")])
    assert texts.claim("k\0o", None) is texts.claim("kok", None) is None
    assert [texts.claim("ok", ("user",)).position for _ in range(3)] == [(0, 0), (0, 3), (3, 3)]
    assert texts.claim("ok", ("user",)) is None
    assert [free.text for free in texts.unclaimed()] == ["ok", "no "]


def test_a_damaged_copy_is_found_among_many_that_are_alike():
    texts = ReceivedTexts(("user", 2 * number, f"Station {number} is dry!") for number in range(100))
    found = [texts.claim_likeness(f"Station {number} is dry.", "user", (0, 0)).text for number in range(0, 100)]
    assert found == [f"Station {number} is dry!" for number in range(100)]


def test_items_are_paired_by_key_however_far_they_moved():
    numbers = list(range(100))
    assert pair_up(numbers, numbers[::-1], Match(lambda number: number or None)) == {n: 99 - n for n in numbers[1:]}


def test_json_keys_are_equal_for_the_same_json():
    values = [None, 0, 1, 1.0, True, False, "1", [], {}, [1], [True], [[1]], {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    for one in values:
        assert [json_key(one) == json_key(other) for other in values] == [same_json(one, other) for other in values]


def test_a_difference_in_a_long_value_is_told_by_its_pointer():
    assert explain({"a/b": [*range(999), 1]}, {"a/b": [*range(999), True]}) == "/a~1b/999 was 1, and is now true."
