"""The golden cases, read once for all the tests of a process."""

from functools import cache

from nyro_conformance.corpus.folders import load_corpus

golden_cases = cache(load_corpus)


def distinct_files(name):
    """Each case with its wire file of this name, but for those that only repeat another case's response."""
    found = {_subject(golden, name): golden for golden in golden_cases() if name in golden.files}
    return [(golden, golden.files[name]) for golden in found.values()]


def _subject(golden, name):
    """A generated response differs only in its ids from the others of its answer and script."""
    if ".request." in name or name in golden.authored:
        return golden.id
    return repr((golden.case.answer, golden.case.script))
