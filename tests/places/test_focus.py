import pytest


@pytest.mark.parametrize(
    ("text", "focus"),
    [
        (
            "Floods hit Lyon on Monday. Schools in Lyon stayed shut as France counted the cost.",
            "Lyon",
        ),
        ("Storms swept through Houston, Dallas and El Paso.", "Texas"),
        ("Strikes spread to Marseille, Lille and Bordeaux.", "France"),
        (
            "Kenya votes today. Kenya has 22 million voters, and Kenya's army is out in Kisumu.",
            "Kenya",
        ),
        ("Japan signed a deal with Chile.", "Japan"),
        ("Cholera is spreading across Africa.", "Africa"),
    ],
)
def test_the_focus_is_the_smallest_place_that_holds_the_story(geoparser, text, focus):
    assert geoparser.parse(text).focus["name"] == focus


def test_the_title_counts_for_more(geoparser):
    result = geoparser.parse("The plane had left Japan.", title="Plane lands safely in Chile")
    assert result.focus["name"] == "Chile"
