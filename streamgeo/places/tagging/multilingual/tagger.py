"""From the network's classes to spans, with their weights and roles."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers
from streamgeo.arrays.hash_table import find
from streamgeo.arrays.kernel import kernel
from streamgeo.languages import tokens as t
from streamgeo.languages import words as w
from streamgeo.languages.description import describe
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.network import Floats
from streamgeo.places.spans import ROWS, SPAN, SUBJECTS, Spans
from streamgeo.places.tagging.multilingual import context as c
from streamgeo.places.tagging.multilingual import model as m
from streamgeo.places.tagging.multilingual import spellings as s
from streamgeo.places.tagging.multilingual.candidates import (
    BARE,
    DEMONYM,
    FAMOUS,
    STEMMED,
    find_candidates,
)
from streamgeo.places.tagging.multilingual.features import extract, phrase_zipf
from streamgeo.places.tagging.multilingual.index import (
    AS_NATION,
    NameIndex,
    NameIndexes,
    first_name,
)
from streamgeo.text.assets import load_arrays

_LEAST_WEIGHT = 0.45
_POOLED = 60  # a candidate hears so many others on each side, which keeps the time linear
_OWN_SAY = 0.65  # against that of the same name's other mentions in the document
_DEMONYM_WEIGHT = 0.8
_SURE_OF_A_PIN = 7.0  # the score from which a name is hardly ever an unlisted namesake's
# A place's name is seldom more frequent, in Zipf units, than its score less this.
_USES_BELOW_SCORE, _UNLISTED_SCORE = 1.3, 5.0
_RENOWNED = 6.5  # a score
_SLOPE, _LISTED_SHIFT = (
    0.65,
    0.5,
)  # of the log odds; they calibrate weights on held-out training text
_SURE_OF_A_ROLE = 0.9  # where a cue gives it
_FREQUENT_NOUN = 42  # tenths of a Zipf unit
# The English tagger's means on news, which the ranker and `about` have learned from. A scene's log
# odds are by whether the name follows a word such as "in", and whether it is a country's.
_SCENES = np.array([[-1.2, -1.8], [0.3, -0.45]])
_COUNTRY_AS_ACTOR = 0.45
_SURE_WEIGHT = np.float32(0.8)

# The kind of place that each cue announces, plus one. Areas' levels differ between countries.
_KINDS = np.zeros(c.TIME + 1, np.uint8)
_KINDS[[c.TOWN, c.DISTRICT, c.REGION]] = schema.CITY + 1, schema.ADMIN2 + 1, schema.ADMIN1 + 1


class MultilingualTagger:
    """Tags texts of one language at a time. It loads nothing before it is called."""

    def __init__(self, gazetteer: Gazetteer, model: m.Model | None = None) -> None:
        self.indexes, self._gazetteer, self._given = NameIndexes(gazetteer), gazetteer, model
        self._is_blocked = lru_cache(1 << 14)(self._look_up_blocked)

    @cached_property
    def _model(self) -> m.Model:
        return self._given or m.Model.from_arrays(load_arrays("multilingual"))

    def __call__(self, texts: Sequence[str], code: str) -> Spans:
        """The spans in `rows_of(documents)`."""
        language, index = describe(code), self.indexes.of(code)
        context = c.read_context(texts, code)
        found = find_candidates(context, index)
        if not language.name:  # only a famous place's name is safe
            found = found[found["name"] >= 0]
        if not len(found):
            return np.zeros(0, SPAN)
        classes = self._model(extract(context, found, index.names, language, self._model.english))
        weights, claims = np.empty((2, len(found)), np.float32)
        _weigh(context, w.word_list(code), found, index, classes, weights, claims)
        kept = np.flatnonzero(weights)
        found, spans = found.take(kept), np.zeros(len(kept), SPAN)
        spans["weight"] = weights[kept]
        _describe(context, found, index.names, classes[kept], _KINDS, first_name(code), spans)
        countries = index.names["country"][found["name"]] * (spans["name"] >= 0)
        _note_subjects(spans, countries, *np.empty((2, len(spans)), np.int64))
        if self._has_blocked:
            places = zip(*(spans[field].tolist() for field in ("row", "start", "end")), strict=True)
            spans = spans[[not self._is_blocked(texts[row][a:b]) for row, a, b in places]]
        return spans

    @cached_property
    def _has_blocked(self) -> bool:
        return bool(self._gazetteer.lexicon.names["blocked"].any())

    def _look_up_blocked(self, text: str) -> bool:
        name = self._gazetteer.lookup(text)
        return name >= 0 and bool(self._gazetteer.lexicon.names[name]["blocked"])


@kernel
def _note_subjects(
    spans: Spans, countries: NDArray[np.uint16], met: Integers, counts: Integers
) -> None:
    """Give each document's spans the countries that its unambiguous names are mostly in."""
    first = size = total = 0
    for n in range(len(spans)):
        if countries[n] and spans[n].weight * (np.float32(1) - spans[n].as_name) > _SURE_WEIGHT:
            at = 0
            while at < size and met[at] != countries[n]:
                at += 1
            met[at], counts[at] = countries[n], counts[at] + 1 if at < size else 1
            size, total = size + (at == size), total + 1
        if n + 1 < len(spans) and spans[n + 1].row // ROWS == spans[n].row // ROWS:
            continue
        for k in range(min(SUBJECTS, size)):
            best = 0
            for at in range(size):
                best = at if (counts[at], -met[at]) > (counts[best], -met[best]) else best
            for i in range(first, n + 1):
                spans[i].subject[k], spans[i].subject_share[k] = (
                    met[best],
                    counts[best] / (total + 0.5),
                )
            counts[best] = 0
        first, size, total = n + 1, 0, 0


@kernel
def _as_place(
    context: c.Context,
    known: w.WordList,
    found: w.Records,
    names: w.Records,
    classes: Floats,
    n: int,
) -> float:
    """How likely a candidate is to be a mention."""
    own, name, word = found[n], names[found[n].name], context.words[found[n].first]
    listed, letters, unspaced = own.name >= 0, own.end - own.start, word.script != w.SPACED_SCRIPT
    score = name.score - name.home / 2 if listed else _UNLISTED_SCORE
    # Without spaces, a part of a name is mostly a meaningless fragment.
    weight = classes[n, m.PLACE] + classes[n, m.PART] * (0.3 if unspaced and score < FAMOUS else 1)
    # A famous name is a mention also as a club's, or inside a newspaper's. Its role says so.
    if score >= _RENOWNED and name.fit <= s.OWN and letters + (name.kind <= schema.COUNTRY) > 2:
        weight += classes[n, m.INSIDE] + classes[n, m.ORGANISATION] * (weight > 0.1)
    weight = min(max(weight, 1e-4), 0.9995)
    odds = math.log(weight / (1 - weight))
    if unspaced or not (own.cue and listed):
        capital = context.tokens[own.first].shape & t.CAPITAL != 0
        located = capital and _cue(context, found, n, own.first - 1) == c.IN
        uses = _other_uses(context, known, found, n, listed and name.fit > s.OWN)
        odds -= max(uses + _USES_BELOW_SCORE - score, 0) * (2 if located else 4)
    return 1 / (1 + math.exp(-_SLOPE * odds - _LISTED_SHIFT * listed))


@kernel
def _other_uses(
    context: c.Context, known: w.WordList, found: w.Records, n: int, doubtful: bool
) -> float:
    """A candidate's frequency in Zipf units, raised by any sign that it is an ordinary word.

    One that is far more frequent than its place would make it mostly means something else.
    """
    own, word = found[n], context.words[found[n].first]
    if own.first == own.last:
        zipf = max(word.bare_zipf if own.way == BARE else word.zipf, word.english - 5) / 10
        in_a_name = own.lead < own.first or own.head > own.last
        zipf += 0.5 * (word.small > 1) + (word.small > 0) * (0.7 * in_a_name + 0.7 * doubtful)
        # Where nouns have capitals too, an ordinary word needs an "in" or a "to" to be a place.
        untold = (
            context.nouns_have_capitals
            and not 0 < _cue(context, found, n, own.first - 1) <= c.TOWARDS
        )
        zipf += 1.5 * (untold and word.traits & w.COMMON != 0 and word.zipf >= _FREQUENT_NOUN)
        return zipf + 2 * (c.SIDE <= context.marks[own.first].cue <= c.FACILITY)
    zipf = phrase_zipf(context, known, own.first, own.last, own.row) / 10
    if word.script == w.HAN and not _cue(context, found, n, own.last + 1):
        longer = phrase_zipf(context, known, own.first, own.last + 1, own.row) / 10
        zipf += 5 * (longer > zipf)  # 哈马 is Hama, but 哈马斯 is Hamas
    return zipf


@kernel
def _weigh(
    context: c.Context,
    known: w.WordList,
    found: w.Records,
    index: NameIndex,
    classes: Floats,
    weights: Floats,
    claims: Floats,
) -> None:
    """Give each candidate its weight, or 0 if it is too light or a better one overlaps it."""
    words, names = context.words, index.names
    for n in range(len(found)):
        own, total, count, surname = found[n], 0.0, 0, 0.0
        weight = _as_place(context, known, found, names, classes, n)
        for k in range(max(n - _POOLED, 0), min(n + _POOLED, len(found)) * (weight > 0.03)):
            other = found[k]
            if words[other.last].stem != words[own.last].stem or other.last == own.last:
                continue
            if other.row // ROWS != own.row // ROWS or other.way == DEMONYM:
                continue
            if words[other.first].stem == words[own.first].stem:
                total, count = (
                    total + _as_place(context, known, found, names, classes, k),
                    count + 1,
                )
            elif own.first == own.last and other.first == other.lead:  # "Lima", after "Ana Lima"
                surname = max(surname, classes[k, m.PERSON])
        if count:
            weight = _OWN_SAY * weight + (1 - _OWN_SAY) * total / count
        if surname > 0.7 and weight < 0.97:
            weight *= 1 - surname * (1 - weight * weight)
        # Of candidates that overlap, a whole name beats a part, and a listed one an unlisted one.
        claims[n] = classes[n, m.PLACE] + weight / 2 + 0.01 * (own.last - own.first)
        if own.name >= 0:
            claims[n] += min(names[own.name].score, 7) / 10
            claims[n] += classes[n, m.PART] * (
                names[own.name].score >= _RENOWNED and own.end - own.start > 1
            )
            if names[own.name].fit == s.USER:
                weight, claims[n] = 1, 9
        if own.name >= 0 and weight < _LEAST_WEIGHT and own.end - own.start > 1:
            # A country's name that is no mention may still be evidence: "warga Indonesia".
            nation = find(index.slots, index.keys, index.keys[own.name] ^ AS_NATION)
            shown = (
                context.tokens[own.first].shape & t.CAPITAL or context.styles[own.row] == c.CASELESS
            )
            if nation >= 0 and shown and own.way != STEMMED and classes[n, m.PERSON] < 0.3:
                own.name, own.way = nation, DEMONYM
        if own.way == DEMONYM:
            weight, claims[n] = _DEMONYM_WEIGHT, 0
        weights[n] = min(weight, 1) if weight >= _LEAST_WEIGHT else 0
    for n in range(len(found)):
        for k in range(n + 1, len(found)):
            if found[k].first > found[n].last or weights[n] == 0:
                break
            if weights[k] > 0:
                weights[n if claims[k] > claims[n] else k] = 0


@kernel
def _cue(context: c.Context, found: w.Records, n: int, i: int) -> int:
    """The cue that ends at token `i` before a candidate, or starts there after it."""
    own = found[n]
    if not context.bounds[own.row] <= i < context.bounds[own.row + 1]:
        return 0
    return context.marks[i].ending if i < own.first else context.marks[i].cue


@kernel
def _describe(
    context: c.Context,
    found: w.Records,
    names: w.Records,
    classes: Floats,
    kinds: NDArray[np.uint8],
    offset: int,
    spans: Spans,
) -> None:
    tokens, words = context.tokens, context.words
    for n in range(len(found) - 1, -1, -1):
        own, span = found[n], spans[n]
        span.row, span.start, span.end, span.name = own.row, own.start, own.end, -1
        span.foreign, span.cue = 1, kinds[own.cue]
        left, right = own.first - 1, own.last + 1
        if span.cue == 0 and n + 1 < len(found) and found[n + 1].first == right + 1:
            alike = (words[own.last].tail ^ words[right + 1].tail) & np.uint64(0xFFFFFFFF) == 0
            span.cue = spans[n + 1].cue * alike  # "у Сумській та Донецькій областях"
        if tokens[own.first].shape & t.HASHTAG:  # and is one of several, or a part of one
            follows = left >= context.bounds[own.row] and tokens[left].shape & (t.HASHTAG | t.LINK)
            more = right < context.bounds[own.row + 1] and tokens[right].shape & t.HASHTAG
            span.in_hashtag = follows != 0 or more != 0
        for _ in range(2):  # "le gouvernement de la France"
            left -= (
                _cue(context, found, n, left) == c.ARTICLE or _cue(context, found, n, left) == c.OF
            )
        right += _cue(context, found, n, right) == c.OF
        before, after = _cue(context, found, n, left), _cue(context, found, n, right)
        glued = after == c.IN and not tokens[right].shape & t.SPACED  # "İzmir'de"
        located = before == c.IN or glued or c.SIDE <= before <= c.REGION
        country = own.name >= 0 and names[own.name].kind <= schema.COUNTRY
        span.scene = _SCENES[int(located), int(country)]
        if own.name < 0:
            continue
        name = names[own.name]
        span.name = offset + own.name
        if own.way == DEMONYM:
            span.scene, span.as_actor = 0, _SURE_OF_A_ROLE
        if name.fit == s.USER or own.way == DEMONYM:
            continue
        span.upper = name.fit != s.INITIALS and tokens[own.first].shape & t.UPPER != 0
        if name.city and not span.cue:
            span.cue = kinds[c.TOWN]
        street = own.cue == c.STREET and own.first == own.last
        alone = own.lead == own.first and own.head == own.last
        part = classes[n, m.PART] > classes[n, m.PLACE] and not span.cue
        if (
            street or (part and not (alone and context.styles[own.row] == c.PROSE))
        ) and name.score < FAMOUS:
            span.name = -1  # the "Rivoli" of "rue de Rivoli"
        span.doubt = min(0.02 * max(_SURE_OF_A_PIN - name.score, 0) ** 2, 0.6)

        seated = governs = branded = False
        for i in range(min(own.lead, left), max(own.head, right) + 1):
            cue = _cue(context, found, n, i) if i < own.first or i > own.last else 0
            seated, governs = seated or cue == c.INSTITUTION, governs or cue == c.GOVERNMENT
            branded = branded or (cue == c.ORGANISATION and not located)
        if own.first > context.bounds[own.row] and name.kind == schema.CITY and alone:
            branded = branded or context.marks[own.first - 1].club != 0
        if (
            right + 1 < context.bounds[own.row + 1]
            and words[right].traits & w.STOP
            and after != c.SAYS
        ):
            after = _cue(context, found, n, right + 1)  # "Moscou a dénoncé"
        speaks = (before == c.SAYS or after == c.SAYS) and alone and not located
        other = classes[n, m.ORGANISATION] + classes[n, m.INSIDE]
        share = other / (other + classes[n, m.PLACE] + classes[n, m.PART])
        if governs or (speaks and name.score >= _RENOWNED):
            span.as_actor = _SURE_OF_A_ROLE
        elif street or (branded and not seated and not country):
            span.as_name = _SURE_OF_A_ROLE
        elif country and alone:
            span.as_actor = max(share, _COUNTRY_AS_ACTOR * (not located))
        elif not seated:
            span.as_name = share
