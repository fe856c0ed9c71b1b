"""How a theme is worded when nobody has, and what its wording may not say (R3)."""

import re

from handoff_shared.languages.checking import RULES
from handoff_shared.summary import Claim, Text

LONGEST = 9_998
"""A text's limit, less the quotation marks."""

QUOTED = re.compile(r"“[^”]*”|\"[^\"]*\"|„[^“”]*[“”]|«[^»]*»|»[^«]*«")


def typical_quote(theme: Claim) -> Text:
    """Its first quote in support, since a draft puts the most typical first."""
    first = min(theme.evidence, key=lambda evidence: evidence.against)
    return f"“{first.quote[:LONGEST]}”"


def states_a_count(text: str) -> bool:
    return any(each.people.count.search(_own_words(text)) for each in RULES.values())


def may_state_a_count(text: str) -> bool:
    """Enough to ask a person, and too unsure to refuse a model's wording."""
    return any(each.people.likely_count.search(_own_words(text)) for each in RULES.values())


def states_a_share(text: str) -> bool:
    return any(each.people.share.search(_own_words(text)) for each in RULES.values())


def speaks_of_several(text: str) -> bool:
    return any(each.people.several.search(_own_words(text)) for each in RULES.values())


def _own_words(text: str) -> str:
    """Without what it quotes."""
    return QUOTED.sub(" ", text).strip()
