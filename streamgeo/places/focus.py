"""The one place that a document is mostly about."""

_MAJORITY = 0.55

# The gazetteer's rows of a place's country, its region and so on, down to the place itself.
Path = tuple[int, ...]


def choose_focus(votes: dict[Path, float]) -> int:
    """Start at the country with the most votes, and go down while one part holds most of them.

    An area's own votes do not count against its parts, so "Paris, Texas" is about Paris; but one
    mention of a town does not take the focus from a country that is named throughout. Of equals,
    the first mentioned wins.

    >>> choose_focus({(1, 2, 3): 1.0, (1, 2): 1.0}), choose_focus({(1, 2): 1.0, (1, 4): 1.0})
    (3, 1)
    """
    focus, depth, remaining = -1, 0, list(votes.items())
    while len(remaining) > 1:
        parts: dict[int, float] = {}
        own = 0.0
        for path, weight in remaining:
            if len(path) > depth:
                parts[path[depth]] = parts.get(path[depth], 0) + weight
            else:
                own += weight
        best = max(parts, key=parts.__getitem__)
        if depth and parts[best] < max(_MAJORITY * sum(parts.values()), own / 2):
            return focus
        focus = best
        remaining = [vote for vote in remaining if vote[0][depth : depth + 1] == (best,)]
        depth += 1
    return remaining[0][0][-1]
