import numpy as np

from streamgeo.arrays.ragged import Ragged, offsets_of
from streamgeo.languages import ranks
from streamgeo.languages.terms import LEAD, PROPER, STOP, TITLE, extract_terms
from streamgeo.store.packed_terms import pack, unpack


def test_any_terms_come_back():
    rng, table = np.random.default_rng(0), ranks.table()
    offsets = offsets_of([0, 1, 2, 2, 0, 3, 40, 3000, 1, 0])
    size = offsets[-1]
    values = rng.choice(table, size)
    values[1:5] = table[[0, -1, -1, -1]]  # too long a step, and a term twice
    values["id"][5:] += rng.random(size - 5) < 0.1
    values["count"] = rng.choice([1, 1, 2, 32, 33, 255], size)
    values["flags"] ^= rng.choice([0, 0, PROPER, TITLE | LEAD, STOP], size).astype(np.uint8)
    terms = Ragged(offsets, values)
    firsts, planes = pack(terms)
    found = unpack(firsts, *planes)
    for row in range(len(terms)):
        assert sorted(found[row].tolist()) == sorted(terms[row].tolist())


def test_everyday_words_take_less_than_half_their_room():
    texts = (
        "Heavy rain closed the roads and schools on Monday, and the police asked people to stay.",
        "La policía pidió a la gente que se quede en casa por la lluvia de esta semana en el país.",
    )
    for text, lang in zip(texts, ("en", "es"), strict=True):
        terms = extract_terms([text], langs=[lang])
        assert sum(plane.values.nbytes for plane in pack(terms)[1]) < terms.values.nbytes / 2
