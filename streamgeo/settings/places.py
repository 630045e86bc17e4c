"""Settings of geoparsing."""

from dataclasses import dataclass
from pathlib import Path

from streamgeo.settings.field import setting


@dataclass(frozen=True, kw_only=True)
class PlaceSettings:
    tagger: str = setting("fast", "What finds mentions: fast, thesis or spacy:PIPELINE.")
    resolver: str = setting(
        "ranker", "What chooses among namesakes.", choices=("ranker", "kmeans", "centroid")
    )
    gazetteer: Path | None = setting(None, "A folder made by `streamgeo gazetteer import`.")
    places_file: Path | None = setting(None, "A CSV of your own places, aliases and blocked names.")
    home: str | None = setting(None, "The region that the documents are probably about.")
    demonyms: bool = setting(False, 'Also locate words such as "French".')
