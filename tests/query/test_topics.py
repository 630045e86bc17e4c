from dataclasses import replace
from random import Random

import pytest

from streamgeo import Index
from streamgeo.document import Document
from streamgeo.errors import InputError, NotFoundError, NotReadyError
from tests.topics.corpus import SUBJECTS, commit, document, documents, west_of


@pytest.fixture(scope="module")
def index(embedded_dir):
    with Index(
        data_dir=embedded_dir, namespace="topics", contextual_topics=4, lda_topics=6
    ) as index:
        crowd = [document("stray", "coast", Random(0)), *documents(40, 1, ["mountain"])]
        commit(index.store, [replace(d, lat=41.5, lon=-118.5) for d in crowd])
        commit(index.store, [*documents(400), Document("nowhere", "beach coast bay")])
        texts = {"Lyon": "silk and trams", "Marseille": "soap and trams", "Oslo": "snow"}
        index.add(
            {"id": f"{town}{i}", "text": f"We saw {what} in {town} today."}
            for town, what in texts.items()
            for i in range(8)
        )
        yield index


def subject_of(topic):
    return next((name for name, words in SUBJECTS.items() if set(topic.terms) <= set(words)), None)


def test_contextual_topics_list_documents_by_both_projections_and_the_disagreements(index):
    found = index.topics(terms=6, k=3)
    topics = {subject_of(topic): topic for topic in found.topics}
    assert (set(topics), found.documents) == (set(SUBJECTS), len(index))
    for subject, topic in topics.items():
        assert len(topic.terms) == 6 and topic.weights == sorted(topic.weights, reverse=True)
        assert {hit.id.split("-")[0] for hit in topic.documents + topic.by_place} <= {
            subject,
            "stray",
        }
    assert topics["coast"].terms_only[0].id == topics["mountain"].place_only[0].id == "stray"
    assert "nowhere" not in [hit.id for hit in topics["coast"].terms_only]


def test_lda_topics_list_their_terms_and_documents(index):
    topics = {subject_of(topic): topic for topic in index.topics("lda", terms=5, k=2).topics}
    also_coast = {"stray": "coast", "nowhere": "coast"}
    for subject in SUBJECTS:
        kinds = [hit.id.split("-")[0] for hit in topics[subject].documents]
        assert [also_coast.get(kind, kind) for kind in kinds] == [subject] * 2


def test_a_map_is_geojson_over_the_topics_region(index):
    topic = index.topics(k=0).topics[2]
    found, west = index.topic_map(topic.id, cells=10), west_of(subject_of(topic))
    assert len(found["features"]) == 10 and west <= found["bbox"][0] < found["bbox"][2] <= west + 4
    assert max(feature["properties"]["weight"] for feature in found["features"]) == 1
    assert {f["properties"]["topic"] for f in index.topic_map()["features"]} == {0, 1, 2, 3}
    with pytest.raises(NotFoundError):
        index.topic_map(4)


def test_a_map_of_time_has_labelled_slots(settings):
    with Index(settings, context="month") as index:
        commit(index.store, documents(200))
        index.refactorize()
        first = index.topic_map(0)["features"][0]
    assert (first["geometry"], first["properties"]["label"]) == (None, "January")


def test_compare_finds_what_is_shared_and_what_differs(index):
    found = index.compare("Lyon", "Marseille")
    assert (found.documents, found.together) == ([8, 8], 0)
    assert "tram" in [trait.name for trait in found.shared.terms]
    assert [(t.name, t.first, t.second) for t in found.first.terms] == [("silk", 1, 0)]
    assert [trait.name for trait in found.second.terms] == ["soap"]
    with pytest.raises(NotFoundError, match="Tokyo"):
        index.compare("Lyon", "Tokyo")
    with pytest.raises(InputError, match="both Lyon"):
        index.compare("Lyon", int(found.places[0].place_id))


def test_a_topic_is_read_as_the_filters_read_it(index):
    assert index.topic_map("1") == index.topic_map(1)
    with pytest.raises(InputError, match="whole number"):
        index.topic_map(1.5)


@pytest.mark.parametrize("arguments", [{"kind": "nmf"}, {"k": -1}, {"terms": 0}, {"k": 10**6}])
def test_bad_arguments_are_explained(index, arguments):
    with pytest.raises(InputError):
        index.topics(**arguments)


@pytest.mark.parametrize("kind", ["lda", "contextual"])
def test_an_empty_store_says_what_is_missing(settings, kind):
    with Index(settings) as index, pytest.raises(NotReadyError, match="Ingest"):
        index.topics(kind)


def test_a_deleted_documents_names_leave_the_listing(settings):
    with Index(settings, lda_topics=5) as index:
        named = [Document(f"n{i}", "zorkland quorvia " * 20) for i in range(20)]
        commit(index.store, named)
        index.add({"id": d.id, "text": d.text} for d in documents(100))
        assert "zorkland" in {term for topic in index.topics("lda").topics for term in topic.terms}
        commit(index.store, [Document(d.id, deleted=True) for d in named])
        assert "zorkland" not in {
            term for topic in index.topics("lda").topics for term in topic.terms
        }
