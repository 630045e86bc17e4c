"""The event sections: a logistic regression each, on publishers' headings and on keywords."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from streamgeo.languages.terms import LEAD, TITLE
from streamgeo.topics.sections.model import THRESHOLD
from tools.train.sections.examples import DESKS
from tools.train.sections.keywords import KEYWORDS, LAWMAKING, PAIRS

UNKNOWN = -1
OWN, VECTOR, MEANING, KEYWORD = 1.5, 3.0, 2.0, 1.5  # how freely each part of a weight may grow
ROUNDS = 40
READ = 4  # the weight of a model-labelled text, against one labelled by rule
OPENING, DESCRIPTION = 0.3, 0.5  # the weights of the two kinds in `_summaries`, chosen on `tune`
NO_SHARE = 0.3  # of the texts of no event that are used, with their weights raised to match
# Headings under which a text is seldom an event, whatever its words: reviews, recipes and games.
LEISURE = (
    "^(film|books|music|stage|tv-and-radio|games|food|crosswords|entertainment|football|sports?"
    "|style|style & beauty|wellness|healthy living|money|lifeandstyle|travel|artanddesign)$"
)


@dataclass(frozen=True)
class Evidence:
    """How a text is labelled. Each pair is a share of keywords, of a short text and an article."""

    headings: str  # under these a text belongs
    enough: tuple[float, float]  # with this much it belongs anywhere
    little: tuple[float, float]  # with less it does not
    others: str = "^$"  # under these it does not


WIKI_HEADINGS = r"^\w+ (and|relations)\b|^sport|^armed conflict|^disasters$"
_WAR = "^armed (conflict|attack)"
EVENTS = {
    "disaster": Evidence(
        "^disasters?\\b|^accidents", (0.4, 0.2), (0.25, 0.09), f"{_WAR}|^business|^politics and"
    ),
    "crime": Evidence(
        "^law and crime|violence_in_america|criminal_justice",
        (0.45, 0.21),
        (0.15, 0.08),
        f"{_WAR}|^disaster",
    ),
    "protest": Evidence("protests|riots|demonstrations", (0.17, 0.105), (0.01, 0.05)),
    "environment": Evidence("^(environment|climate|epa)$", (0.3, 0.19), (0.12, 0.08)),
}


def read_labels(split):
    """The records of a split of event_labels.csv. `weight` is how many texts one stands for.

    A language model read each text's opening. `train` has texts that a first model was unsure of.
    `tune` and `test` are samples of the reserved texts, with those that have keywords drawn more
    often. Choices were made on `tune`.
    """
    with Path(__file__).with_name("event_labels.csv").open(encoding="utf-8") as file:
        return [record for record in csv.DictReader(file) if record["split"] == split]


def model_labelled(examples, split):
    """The rows of a split's texts, their labels and their weights."""
    records = read_labels(split)
    whole = np.flatnonzero(~examples.headline)
    row_of = dict(zip(examples.ids[whole], whole, strict=True))
    return (
        np.array([row_of[record["id"]] for record in records]),
        np.array([[name in record["sections"] for name in EVENTS] for record in records]),
        np.array([float(record["weight"]) for record in records]),
    )


def label(space):
    """For each example and event section 1, 0 or UNKNOWN."""
    e, columns = space.examples, []
    leisure = e.under(LEISURE)
    at_war = space.marked[:, DESKS.index("military")] > np.where(e.long, 0.15, 0.2)
    # Early entries of wiki_current_events have no heading, or that of their story.
    filed = (e.publishers != "wiki_current_events") | e.under(WIKI_HEADINGS)
    for column, (name, evidence) in enumerate(EVENTS.items(), len(DESKS)):
        marked, headed = space.marked[:, column], e.under(evidence.headings)
        enough, little = (np.take(pair, e.long) for pair in (evidence.enough, evidence.little))
        elsewhere = e.under(evidence.others) | leisure & (marked < 1.3 * enough)
        yes = (marked >= enough) & ~elsewhere
        no = ~headed & (elsewhere | (marked < little))
        for first, second in PAIRS.get(name, ()):
            paired = space.having(first) & space.having(second) & ~e.long & ~leisure & ~at_war
            yes, no = yes | paired, no & ~paired
        if name == "crime":  # police and gunmen are in wars and protests too
            yes |= headed & ~e.long & ~e.headline & ~space.having(LAWMAKING)
            yes &= ~at_war & (space.marked[:, list(KEYWORDS).index("protest")] < little / 2)
        if name in ("disaster", "crime"):
            no |= at_war & ~headed & ~yes & ~e.long
        if name == "disaster":
            yes |= headed & ~e.headline | (e.publishers == "events_crisis_tweets")
        else:  # their headings are wider: "Law and crime" has legislation too
            yes |= headed & ((marked >= little) | (name == "environment") & e.long)
        if name in ("disaster", "crime"):  # their keywords miss too many to rule them out
            no &= filed | at_war
        columns.append(np.select([yes, no], [1, 0], UNKNOWN))
    labels = np.column_stack(columns)
    rows, truth, _ = model_labelled(e, "train")
    labels[rows] = truth
    # A bare title has the labels of its article.
    articles = dict(zip(e.ids[e.long], np.flatnonzero(e.long), strict=True))
    titles = np.flatnonzero(e.headline)
    inherited = labels[[articles[id_] for id_ in e.ids[titles]]]
    labels[titles] = np.where((inherited == 0) & (labels[titles] == 1), UNKNOWN, inherited)
    return labels


def fit(space, labels, chosen, long):
    """A column of weights for each of EVENTS, for articles or for short texts."""
    e = space.examples
    plain = (labels != 1).all(axis=1) & (space.marked[:, len(DESKS) :].max(axis=1) < 0.08)
    plain[model_labelled(e, "train")[0]] = False
    used = chosen & (~plain | (np.random.default_rng(0).random(len(labels)) < NO_SHARE))
    rows = np.flatnonzero(used & (long | ~e.long))
    weight = np.where(plain, 1 / NO_SHARE, 1) * np.where(e.long == long, 1, 0.1)
    weight[model_labelled(e, "train")[0]] *= READ
    x, known, weight = space.matrix[rows], labels[rows], weight[rows]
    if not long:
        more_x, more_known, more_weight = _summaries(space, labels, chosen)
        x, known = sparse.vstack([x, more_x], "csr"), np.vstack([known, more_known])
        weight = np.append(weight, more_weight)
    y = (known == 1).astype(np.float32)
    importance = (weight[:, None] * (known != UNKNOWN) * (1 + y)).astype(np.float32)
    shared, terms = space.shared(VECTOR, MEANING, 0, KEYWORD), len(space.vocabulary)
    # Steps in the shared parts move every text at once, so the optimizer takes smaller ones.
    steps = np.append(np.ones(terms), np.full(shared.shape[1], 0.2)).astype(np.float32)[:, None]

    def to_weights(table):
        return OWN * table[:terms] + shared @ table[terms:]

    def loss(parameters):
        table = steps * parameters.reshape(-1, len(EVENTS)).astype(np.float32)
        logits = x @ to_weights(table) - THRESHOLD
        pull = x.T @ (importance * (expit(logits) - y))
        gradient = steps * (table + np.vstack([OWN * pull, shared.T @ pull]))
        errors = importance * (np.logaddexp(0, logits) - y * logits)
        return errors.sum(dtype=float) + (table**2).sum() / 2, gradient.ravel().astype(float)

    start = np.zeros(len(steps) * len(EVENTS))
    options = {"maxiter": ROUNDS, "maxcor": 5}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return to_weights(steps * found.reshape(-1, len(EVENTS)).astype(np.float32))


def _summaries(space, labels, chosen):
    """The rows, labels and weights of texts as long as a feed's summary.

    The other short texts are much shorter, and name mountains or coasts mostly in disasters. These
    are the openings of articles, and descriptions of places. A label is kept only where the
    keywords do not contradict it.
    """
    e = space.examples
    articles = np.flatnonzero(chosen & e.long)
    whole = e.terms.take(articles)
    openings = whole.where(whole.values["flags"] & (TITLE | LEAD) > 0)
    openings.values["count"] = 1
    x = sparse.vstack([space.rows_of(openings), space.rows_of(e.descriptions)], "csr")
    known = np.vstack([labels[articles], np.zeros((len(e.descriptions), len(EVENTS)), int)])
    marked = space.marks_of(x)[:, len(DESKS) :]
    enough = [evidence.enough[0] for evidence in EVENTS.values()]
    known[np.where(known == 1, marked == 0, marked >= enough)] = UNKNOWN
    return x, known, np.repeat([OPENING, DESCRIPTION], [len(articles), len(e.descriptions)])
