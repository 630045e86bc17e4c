import numpy as np
import pytest

from streamgeo.errors import InputError, LimitError, NotFoundError
from streamgeo.languages.terms import extract_terms
from streamgeo.query.ranking import sections_that_apply
from streamgeo.topics.sections.learning import learn_and_measure, learn_sections
from streamgeo.topics.sections.model import (
    MAX_SECTIONS,
    Sections,
    shipped_sections,
    wordnet_sections,
)
from streamgeo.topics.sections.wordnet import grow
from tests.topics.corpus import documents, term_id

# Model-written.
TEXTS = {
    "weather": "A blizzard and heavy rain are forecast as the storm moves east.",
    "military": "Soldiers and artillery shelled the town while the army advanced.",
    "politics": "Voters elected a new senator after a bitter campaign.",
    "business": "Investors sold shares as the company's profit fell.",
    "education": "Teachers and students at the school prepared for the exam.",
    "science": "Astronomers used new software to track the spacecraft.",
    "health": "Doctors at the hospital treated patients with the disease.",
    "sports": "The coach praised his team after the football tournament.",
    "arts": "The singer's new album and film won over the critics.",
    "fashion": "She wore a silk dress, leather boots and red lipstick.",
}


EVENTS = ("disaster", "crime", "protest", "environment")


def applying(sections, text):
    [marks] = sections_that_apply(sections.scores(extract_terms([text])))
    return set(np.compress(marks, sections.names).tolist())


def top(sections, *texts):
    return [max(scores, key=scores.get) for scores in sections.score(texts)]


@pytest.mark.parametrize("sections", [shipped_sections, wordnet_sections])
def test_both_methods_know_the_ten_sections(sections):
    assert list(sections().names[:10]) == top(sections(), *TEXTS.values()) == list(TEXTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A dam burst at a mine, and rescuers are searching for 200 missing people.", {"disaster"}),
        ("Helicopter crashes into crowded pub", {"disaster"}),
        ("Heavy rain and floods force thousands to evacuate.", {"weather", "disaster"}),
        ("A man was jailed for murder after the stabbing.", {"crime"}),
        ("Teachers and students protest outside their school.", {"education", "protest"}),
        (
            "Conservationists warn that deforestation is destroying the orangutans' habitat.",
            {"environment"},
        ),
    ],
)
def test_events_have_their_sections_beside_any_other_that_applies(text, expected):
    found = applying(shipped_sections(), text)
    assert expected <= found and not found & {"business", "politics", "military", "sports"}


@pytest.mark.parametrize(
    "text",
    [
        "The park lies on a ridge above the valley, with a lake, a creek and forest trails.",
        "The village stands on the river near the coast, twelve miles west of the mountains. "
        "Its residents use a small bridge to reach the highway and the county airport.",
    ],
)
def test_a_landscape_is_no_disaster(text):
    assert "disaster" not in applying(shipped_sections(), text)


def test_a_defined_section_leaves_out_texts_that_only_share_a_word_with_it():
    sections = shipped_sections().define(
        "unrest", ["protest", "demonstration", "march", "rally", "strike"]
    )
    assert "unrest" in applying(sections, "Protesters marched to parliament.")
    for text in (
        "Prune your roses and dig in compost: a show of flowers will follow by summer.",
        "Sow tomatoes indoors in March, and pot the seedlings on when they show true leaves.",
    ):
        assert "unrest" not in applying(sections, text)


def as_release_1_stored(sections):
    for name in EVENTS:
        sections = sections.without(name)
    return sections


def reopened(sections):
    arrays = sections.to_arrays()
    del arrays["independent"]
    return Sections.from_arrays(1, arrays)


def test_an_old_model_gains_the_event_sections_whose_names_are_free():
    batch = documents(60, subjects=("coast", "farm"))
    labels = ["crime" if d.id.startswith("coast") else "protests" for d in batch]
    terms = extract_terms([d.text for d in batch] + [*TEXTS.values()])
    old = learn_sections(as_release_1_stored(shipped_sections()), terms.take(range(60)), labels)
    new = reopened(old)
    assert new.names == (*TEXTS, "crime", "protests", "disaster", "environment")
    assert new.scores(terms)[:, :12] == pytest.approx(old.scores(terms), abs=2e-3)
    assert applying(new, "An earthquake killed dozens.") == {"disaster"}
    assert Sections.from_arrays(2, new.without("disaster").to_arrays()).names[-2] == "protests"


def test_an_old_model_that_is_not_the_shipped_one_gains_nothing():
    own = as_release_1_stored(shipped_sections())
    for name in list(TEXTS)[2:]:
        own = own.without(name)
    for sections in own, wordnet_sections():
        assert reopened(sections).names == sections.names


@pytest.mark.parametrize(("shuffled", "least", "most"), [(False, 0.95, 1), (True, 0.2, 0.75)])
def test_learning_is_measured_on_rows_that_it_has_not_seen(shuffled, least, most):
    batch = documents(200, subjects=("coast", "farm"))
    labels = [d.id.split("-")[0] for d in batch]
    if shuffled:
        labels = np.random.default_rng(0).permutation(labels).tolist()
    terms = extract_terms([d.text for d in batch])
    _, learned = learn_and_measure(shipped_sections(), terms, labels)
    assert (learned, learned.held_out, learned.accuracy_before) == (200, 40, 0)
    assert least <= learned.accuracy <= most


def test_a_users_label_takes_over_the_event_section_of_its_name():
    batch = documents(60, subjects=("coast", "farm"))
    labels = ["crime" if d.id.startswith("coast") else "food" for d in batch]
    learned = learn_sections(shipped_sections(), extract_terms([d.text for d in batch]), labels)
    assert top(learned, *[d.text for d in batch[:4]]) == labels[:4]


@pytest.mark.parametrize(
    "text",
    ["", "It is what it is.", "lol ok see you later", "Lorem ipsum dolor sit amet", "9 " * 500],
)
def test_a_text_about_nothing_gets_no_confident_section(text):
    [scores] = shipped_sections().score([text])
    assert scores is None or max(scores.values()) < 0.3


@pytest.mark.parametrize(
    "text", ["", "В Казани загорелся склад.", "El hospital y el club cierran."]
)
def test_a_text_that_the_sections_cannot_read_gets_none(text):
    assert shipped_sections().score([text]) == [None]


def test_wordnet_weighs_synonyms_kinds_and_parts_as_the_thesis_does():
    weights = dict(zip(*(array.tolist() for array in grow(["car"])), strict=True))
    words = "automobile", "ambulance", "hatchback", "sunroof", "banana"
    assert [weights.get(term_id(word)) for word in words] == [4, 3, 3, 2, None]


def test_the_wordnet_score_is_the_summed_weights_over_the_length():
    # As in the thesis's Figure 4.5, two synonyms and one hyponym make 11.
    [scores] = (
        wordnet_sections().define("cars", ["car"]).score(["Cars, an automobile, an ambulance"])
    )
    assert scores["cars"] == pytest.approx(11 / 5)


def test_a_seed_may_be_inflected_a_phrase_a_sense_or_unknown_to_wordnet():
    assert grow(["Cars"])[0].tolist() == grow(["car"])[0].tolist()
    assert term_id("brigade") in grow(["military unit"])[0]
    assert term_id("unit") not in grow(["military unit"])[0]
    assert term_id("riverbank") in grow(["bank"])[0]
    assert term_id("riverbank") not in grow(["bank#2"])[0]
    assert top(shipped_sections().define("crypto", ["zorkcoin"]), "Zorkcoin is up") == ["crypto"]


@pytest.mark.parametrize(
    ("name", "seeds"),
    [("x", []), ("x", ["the"]), ("x", ["car#99"]), ("", ["car"]), ("x" * 41, ["car"])],
)
def test_a_bad_definition_is_explained(name, seeds):
    with pytest.raises(InputError):
        shipped_sections().define(name, seeds)


def test_a_new_section_takes_its_own_texts_and_leaves_the_rest():
    before = shipped_sections().weights.copy()
    sections = shipped_sections().define("Food", ["food#2", "cook", "restaurant", "recipe"])
    assert top(sections, "A recipe for pasta with cheese", *TEXTS.values()) == ["food", *TEXTS]
    assert sections.without("food").names == (*TEXTS, *EVENTS)
    assert np.array_equal(shipped_sections().weights, before)
    with pytest.raises(NotFoundError, match="Did you mean 'food'"):
        sections.without("foods")


def test_learning_adds_the_users_sections_and_keeps_the_others():
    batch, fresh = documents(60, subjects=("coast", "farm")), documents(10, 1, ("coast", "farm"))
    before, labels = shipped_sections().weights.copy(), [d.id.split("-")[0] for d in batch]
    learned = learn_sections(shipped_sections(), extract_terms([d.text for d in batch]), labels)
    assert top(learned, *[d.text for d in fresh]) == labels[:10]
    assert top(learned, *TEXTS.values()) == list(TEXTS)
    assert np.array_equal(shipped_sections().weights, before)


def test_learning_needs_two_labels_but_not_too_many():
    labels = [str(i) for i in range(MAX_SECTIONS)]
    with pytest.raises(InputError, match="needs 2"):
        learn_sections(shipped_sections(), extract_terms(["a", "b"]), ["x", "x"])
    with pytest.raises(LimitError):
        learn_sections(shipped_sections(), extract_terms(labels), labels)
