"""What every kind of model must do."""

import numpy as np
import pytest

from streamgeo.document import Document
from streamgeo.topics.contextual.counts import Counts
from streamgeo.topics.contextual.learning import learn_contextual
from streamgeo.topics.features import Features
from streamgeo.topics.lda.learning import learn_lda
from streamgeo.topics.models import KINDS, Models
from streamgeo.topics.options import TopicOptions
from tests.topics.corpus import documents


@pytest.fixture(scope="module")
def features():
    return Features.of([*documents(200), Document("empty"), Document("long", "peak " * 5000)])


@pytest.fixture(scope="module")
def models(features):
    context = learn_contextual(
        lambda: [Counts.of(TopicOptions().cells, [features])], TopicOptions()
    )
    return Models(lda=learn_lda(features.terms, 5), context=context)


@pytest.mark.parametrize("kind", KINDS)
def test_a_vector_is_the_same_in_any_batch(models, features, kind):
    model = models.by_kind()[kind]
    whole = model.project(features)
    assert whole.dtype == np.float32 and np.isfinite(whole).all()
    for rows in ([], [200], [201, 7], [3]):
        assert np.array_equal(model.project(features.take(rows)), whole[rows])


def saved(models):
    return Models.from_arrays({k: (m.version, m.to_arrays()) for k, m in models.by_kind().items()})


def test_saving_rounds_a_model_slightly_and_only_once(models, features):
    once, twice = saved(models).project(features), saved(saved(models)).project(features)
    for kind, vectors in models.project(features).items():
        assert np.allclose(once[kind], vectors, atol=0.005)
        assert np.array_equal(once[kind], twice[kind])


def test_documents_are_annotated_with_the_models_that_exist(models):
    batch = documents(1)
    models.annotate(batch, models.project(Features.of(batch)))
    assert (batch[0].topics["model"], sum(batch[0].topics["weights"])) == (
        1,
        pytest.approx(1, 0.01),
    )
    assert [len(batch[0].context[half]) for half in ("by_terms", "by_place")] == [
        models.context.k
    ] * 2
    Models().annotate(batch, Models().project(Features.of(batch)))
    assert (len(batch[0].sections), batch[0].topics, batch[0].context) == (14, None, None)
