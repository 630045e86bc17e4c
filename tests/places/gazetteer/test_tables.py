import numpy as np

from streamgeo.places.gazetteer.ids import make_id
from streamgeo.places.gazetteer.schema import ALIAS
from streamgeo.places.gazetteer.tables import Draft, Tables


def test_saved_tables_come_back_the_same(tmp_path):
    asia = Draft(6255147, "Asia", 29.8406, 89.2969, "CONT", population=4_600_000_000)
    peak = Draft(make_id("sg", "peak"), "Mount Ōyama", -35.4408, -139.2311, "MT", "JP", asia.id)
    peak.names, peak.radius_km, peak.alternates = [("大山", ALIAS)], 2.5, 12
    tables = Tables.of([asia, peak])
    tables.save(tmp_path / "saved")
    loaded = Tables.load(tmp_path / "saved")
    assert loaded.names == ["Asia", "Mount Ōyama", "Mt Ōyama", "Ōyama", "MountŌyama", "大山"]
    for column in ("places", "parents", "readings"):
        assert np.array_equal(getattr(loaded, column), getattr(tables, column))
