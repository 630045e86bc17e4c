import asyncio

from streamgeo import AsyncIndex


def test_follow_takes_filters_as_keywords(settings):
    async def first_about(place):
        async with AsyncIndex(settings) as index:
            await index.add(
                [{"id": town, "text": f"Hail hit {town}."} for town in ("Oslo", "Lyon")]
            )
            return (await anext(index.follow(places=place, after="0"))).document.id

    assert asyncio.run(first_about("France")) == "Lyon"
