"""Settings of LDA and contextual topics.

Those that shape a model are kept in the store. Unset, they leave the stored choice alone.
"""

from dataclasses import dataclass

from streamgeo.settings.field import setting


@dataclass(frozen=True, kw_only=True)
class TopicSettings:
    lda_topics: int | None = setting(
        None, "LDA's number of topics. A new store has 20.", minimum=2, maximum=200
    )
    context: str | None = setting(
        None,
        "What contextual topics go with. A new store has place.",
        choices=("place", "hour-of-week", "month"),
    )
    grid_step: float | None = setting(
        None, "A grid cell's side, in degrees. A new store has 1.", minimum=0.01, maximum=90
    )
    grid_bounds: str | None = setting(
        None, "The grid's west,south,east,north. A new store has -180,-90,180,90."
    )
    method: str | None = setting(
        None,
        "How contextual topics are learned. A new store has nmf.",
        choices=("nmf", "ica", "pca"),
    )
    contextual_topics: int | None = setting(
        None, "The number of contextual topics. A new store has 24.", minimum=2, maximum=100
    )
    min_term_count: int | None = setting(
        None, "Rarer terms are left out of contextual topics. A new store has 5.", minimum=1
    )
    grid_terms: str | None = setting(
        None,
        "Whether names, numbers and stop words are left out (common) or kept (all). "
        "A new store has common.",
        choices=("common", "all"),
    )
    normalisation: str | None = setting(
        None,
        "How the grid's counts are weighted. A new store has tf-idf.",
        choices=("binary", "tf-idf", "none"),
    )
    smoothing: float | None = setting(
        None,
        "The weight of a cell's neighbours, against 1 for itself. A new store has 0.",
        minimum=0,
        maximum=1,
    )
    model_minutes: float = setting(
        10.0, "While documents arrive, renew the learned models this often.", minimum=0
    )
