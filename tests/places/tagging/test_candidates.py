import pytest

from streamgeo.places.tagging.candidates import find_candidates
from streamgeo.places.tagging.hashtags import tokenize_hashtags
from streamgeo.places.tagging.words import read_words

FILLER = " And so the long story of Mr Brown went on." * 8


def candidates(geoparser, text):
    found = find_candidates(read_words([text]), geoparser.gazetteer).found
    return [text[start:end] for start, end in found[["start", "end"]].tolist()]


def test_hashtags_are_cut_and_offsets_kept():
    texts = ["🙏 #PrayForNepal, #keralafloods", "no tags", "#new_york #NYCMarathon2024 end"]
    rows = tokenize_hashtags(texts)
    assert [[text[t["start"] : t["end"]] for t in rows[i]] for i, text in enumerate(texts)] == [
        ["🙏", "Pray", "For", "Nepal", ",", "kerala", "floods"],
        ["no", "tags"],
        ["new", "york", "NYC", "Marathon", "2024", "end"],
    ]


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("to Qorvath-Zelim by road", "Qorvath-Zelim", "Qorvath"),
        ("to Tarnuvesh del Brelmoor now", "Tarnuvesh del Brelmoor", "Tarnuvesh"),
        ("to Tarnuvesh\nBrelmoor", "Brelmoor", "Tarnuvesh\nBrelmoor"),
        ("in New York today", "New York", "York"),
        ("in Fresno, Calif., today", "Calif.", "Calif"),
        ("in the UK. Then", "UK", "UK."),
        ("in Texas. Then", "Texas", "Texas."),
        ("rain in karachi", "karachi", "rain"),
        ("rain in karachi and Lahore." + FILLER, "Lahore", "karachi"),
    ],
)
def test_candidates(geoparser, text, wanted, unwanted):
    found = candidates(geoparser, text)
    assert wanted in found
    assert unwanted not in found
