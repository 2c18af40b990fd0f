import pytest

from tests.faults.rogue import RogueShop


@pytest.fixture(scope="module")
def open_rogue():
    """Its shops last for the module, so that one crawl can serve all its tests."""
    shops = []

    def open_one(pages=None, **options):
        shops.append(RogueShop(pages, **options))
        return shops[-1]

    yield open_one
    for shop in shops:
        shop.close()
