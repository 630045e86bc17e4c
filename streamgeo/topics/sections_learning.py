"""Adapting the sections to a user's labelled documents, online, with River."""

from collections.abc import Sequence

import numpy as np
from river import linear_model, optim

from streamgeo.errors import InputError
from streamgeo.text.ragged import Ragged
from streamgeo.topics.sections import Sections

_RATE = 2.0  # rows have length 1, so steps can be large
_STEPS = 3_000  # a small file is gone over several times, up to _MAX_PASSES
_MAX_PASSES = 5
_MAX_NEW_TERMS = 20_000


def learn_sections(sections: Sections, terms: Ragged, labels: Sequence[str]) -> Sections:
    """Continue from the present weights by gradient descent. A new label becomes a new section."""
    if sections.method != "weights":
        raise InputError("The WordNet method has nothing to train. Run `streamgeo sections reset`.")
    if len(set(labels)) < 2:
        raise InputError(
            f"The documents have {len(set(labels))} different labels, and learning needs 2 or "
            "more. Add documents of other sections, or define a section from seed words."
        )
    ids, documents = np.unique(terms.values["id"], return_counts=True)
    documents[sections.vocabulary.columns(ids) >= 0] = 0
    frequent = np.argsort(-documents, kind="stable")[:_MAX_NEW_TERMS]
    adapted = sections.including(labels, ids[frequent[documents[frequent] > 1]])
    bags = adapted.bags(terms)
    used = np.unique(bags.columns).tolist()

    model = linear_model.SoftmaxRegression(optimizer=optim.SGD(_RATE))
    for column, weights in enumerate(adapted.weights[used].T.tolist()):
        model.weights[column].update(zip(used, weights, strict=True))
    random = np.random.default_rng(0)
    for _ in range(min(_MAX_PASSES, 1 + _STEPS // len(labels))):
        for row in random.permutation(len(labels)):  # files are often sorted by label
            span = slice(*bags.offsets[row : row + 2])
            x = dict(zip(bags.columns[span].tolist(), bags.weights[span].tolist(), strict=True))
            model.learn_one(x, adapted.names.index(labels[row]))
    for column, learned in model.weights.items():
        adapted.weights[used, column] = [learned[term] for term in used]
    return adapted
