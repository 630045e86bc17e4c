"""From the verdicts on spans to the spans that are kept: a record for each mention and demonym."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from streamgeo.arrays.dtypes import Array, Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.document import Role
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats
from streamgeo.places.resolving.confidence import Choices
from streamgeo.places.spans import LEADS, SUBJECTS, Spans

# Chosen by cross-validation on the training parts of the gold corpora.
LEAST_PLACE = 0.45
LEAST_PINNED = 0.25
LEAST_PLACE_UNPINNED = 0.6
_LEAST_NAME = 0.6  # a place taken for a name is lost to search, which is the worse mistake
_TRUST_IN_A_POST = 0.95  # the model learns mostly from news, and is too sure of posts

_POST_MARK = re.compile(r"[#@]\w|https?://")
_LONGEST_POST = 500  # characters
_LONGEST_LINK = 30  # characters between a village and its district, with the word "village"

ROLES: tuple[Role, ...] = get_args(Role)
PLACE, ACTOR, NAME = range(len(ROLES))

# In the order of the text. `row` to `link` are as in the span.
VOTE = np.dtype(
    [
        *((field, "i4") for field in ("row", "start", "end", "name", "link")),
        ("place", "i4"),  # in the gazetteer, or -1 if it is not located
        ("area", "i4"),  # for one that is not located: the area that the text puts it in, or -1
        ("role", "i4"),
        ("demonym", "i4"),
        ("confidence", "f8"),
        ("belief", "f4"),  # the ranker's, in this very place
        ("as_actor", "f4"),
        ("as_name", "f4"),
        ("scene", "f4"),
        ("subject", "f4"),  # the share of its country among those that the text's words suggest
    ],
    align=True,
)


@dataclass(frozen=True, slots=True)
class Verdicts:
    """For each span, how likely it is to be a place, and to be its name's `chosen` reading."""

    spans: Spans
    place: Floats
    pinned: Floats
    choices: Choices
    chosen: Integers


def select(found: Verdicts, texts: Sequence[str]) -> Records:
    """The VOTE of each span that is kept.

    Where spans overlap, a located one beats an unlocated one, and then the longer wins.
    """
    spans, readings = found.spans, found.choices.readings
    kept, said = np.empty(len(spans), np.int64), np.zeros(len(found.chosen), bool)
    kept = kept[: _keep(spans, found.place, found.pinned, said, kept)]
    trust, named = np.ones(len(texts)), set(spans["row"][kept].tolist())
    trust[[row for row in named if _is_post(texts[row])]] = _TRUST_IN_A_POST
    ranked = (found.chosen, readings.rows, readings.name_kinds, readings.places, readings.countries)
    votes = np.zeros(len(kept), VOTE)
    _fill(spans, kept, found.place, found.pinned, trust, *ranked, found.choices.beliefs, votes)
    return votes


def _is_post(text: str) -> bool:
    return len(text) <= _LONGEST_POST and _POST_MARK.search(text) is not None


@kernel
def _keep(spans: Spans, place: Floats, pinned: Floats, said: Integers, kept: Integers) -> int:
    count = 0
    for i in range(len(spans)):
        span, located = spans[i], pinned[i] >= LEAST_PINNED
        if place[i] < (LEAST_PLACE if located else LEAST_PLACE_UNPINNED):
            continue
        if count:
            last, rival = spans[kept[count - 1]], pinned[kept[count - 1]] >= LEAST_PINNED
            if span.row == last.row and span.start < last.end:
                longer = span.end - span.start > last.end - last.start
                if not (longer if located == rival else located):
                    continue
                count -= 1
        kept[count], count = i, count + 1
    # Leave out the "Kerala" of "#KeralaFloods" where the document has that name anyway.
    for n in range(count):
        if spans[kept[n]].name >= 0 and not spans[kept[n]].in_hashtag:
            said[spans[kept[n]].name] = True
    left = 0
    for n in range(count):
        span = spans[kept[n]]
        if not (span.in_hashtag and pinned[kept[n]] >= LEAST_PINNED and said[span.name]):
            kept[left], left = kept[n], left + 1
            if span.name >= 0:
                said[span.name] = True
    return left


@kernel
def _fill(
    spans: Spans,
    kept: Integers,
    place: Floats,
    pinned: Floats,
    trust: Array,
    chosen: Integers,
    rows: Integers,
    name_kinds: Integers,
    places: Records,
    countries: Integers,
    beliefs: Floats,
    votes: Records,
) -> None:
    area = -1  # what the vote after this one is, or lies in
    for n in range(len(kept) - 1, -1, -1):
        i, vote = kept[n], votes[n]
        span, belief = spans[i], place[i] + 0.0
        vote.row, vote.start, vote.end, vote.name = span.row, span.start, span.end, span.name
        vote.link, vote.scene, vote.place, vote.area = span.link, span.scene, -1, -1
        vote.as_actor, vote.as_name = span.as_actor, span.as_name
        acts = 2 * span.as_actor > 1 - span.as_name
        vote.role = NAME if span.as_name > _LEAST_NAME else ACTOR if acts else PLACE
        a = chosen[span.name] if span.name >= 0 else -1
        vote.demonym = a >= 0 and name_kinds[a] == schema.DEMONYM
        if pinned[i] >= LEAST_PINNED:
            vote.place, vote.belief = rows[a], beliefs[a]
            belief = pinned[i] * (trust[span.row] if span.tentative else 1.0)
            for k in range(SUBJECTS):
                vote.subject += span.subject_share[k] * (span.subject[k] == countries[a])
            if name_kinds[a] == schema.USER:
                vote.role, vote.as_name = ACTOR if acts else PLACE, 0
            is_area = schema.COUNTRY <= places[a].kind <= schema.ADMIN3
            area = rows[a] if is_area and not vote.demonym and vote.role != NAME else -1
        else:
            leads = span.link & LEADS != 0 and area >= 0 and votes[n + 1].row == span.row
            area = area if leads and votes[n + 1].start - span.end <= _LONGEST_LINK else -1
            vote.area = area
        vote.confidence = round(1000 * belief) / 1000
