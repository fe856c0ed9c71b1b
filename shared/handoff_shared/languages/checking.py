"""What the checks know of each language, from its `checking.toml`.

A speaker may mix two languages, and a report may quote several. So a check goes by the words in
front of it, and not by the language of a transcript.
"""

import re
from decimal import Decimal

from handoff_shared import languages
from handoff_shared.languages import Words
from handoff_shared.languages.patterns import NEVER, Pattern, Phrases, WithParts
from handoff_shared.values import Section


class Speech(Section):
    """How a tidied quote may differ from what was said."""

    slight: Words
    """A quote may gain or lose these, and say the same."""
    fillers: Words
    """A quote may lose these. It may not gain them, since "like" is also a verb."""
    qualifiers: Words
    """A quote that loses one of these may seem to say more than it does."""
    spellings: dict[str, str] = {}
    """Words that are also written another way."""
    endings: dict[str, str] = {}
    """Endings that stand for a word."""


class Cuts(Section):
    """What stands around a negation, at the edge of a quote."""

    gap: Pattern
    """One thing that may come between a negation and what it denies."""
    hesitation: Pattern
    """With its comma, which then ends no clause."""
    resuming: Phrases = NEVER
    """It starts a clause, as a comma does."""
    reporting: Phrases = NEVER
    """The "that" of "Not that I know of"."""
    subject: Pattern = NEVER
    """The start of a new clause."""
    conjunction: Phrases
    auxiliary: Pattern
    """At the end: a verb that awaits the rest."""
    answer: Pattern
    """At the end: a negation that is an answer, and denies nothing after it."""
    without: Words
    """Negations that leave what came before them true."""


class Numbers(Section):
    spoken: Pattern
    """A whole number, in digits or in words, however many it takes."""
    decimal_mark: str
    thousands_marks: str
    counts: dict[str, Decimal] = {}
    """Words for numbers that the `text2num` package does not read."""
    implied: dict[str, int] = {}
    """They account for a number in a claim, and state none."""
    scales: dict[str, int]
    and_a_half: Pattern
    """After a number."""
    measured_one: Phrases
    """A "one" that counts something."""
    before_a_unit: Pattern = NEVER
    """Where a number is joined to its unit."""
    uncounted: Pattern
    """Words for numbers that count nothing."""


class People(Section):
    """What a report's wording may not say of how many agreed."""

    count: Pattern
    likely_count: Pattern = NEVER
    """A count that does not say of what, where people are usually meant: "All 3 sort plots"."""
    share: Pattern
    several: Pattern


class Rules(WithParts):
    common: Words
    """Its commonest words, by which a text is known to be in it."""
    speech: Speech
    cuts: Cuts
    numbers: Numbers
    people: People


RULES = languages.load("checking", Rules)


def language_of(text: str, usual: str = "en") -> str:
    """The code of the language that has most of its words. In doubt, the usual one."""
    words = re.findall(r"\w+", text.lower())
    return max((usual, *RULES), key=lambda code: sum(map(_common(code).__contains__, words)))


def _common(code: str) -> frozenset[str]:
    return RULES[code].common if code in RULES else frozenset()
