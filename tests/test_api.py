from decimal import Decimal

import pytest

from streams import api
from tests.support.shop import page, product


def test_a_page_is_extracted_from_its_bytes():
    record = api.extract_page(product("Sencha").encode(), "www.tee.example/sencha")
    assert (record.url, record.shop) == ("https://www.tee.example/sencha", "tee.example")
    assert (record.kind, record.product.price) == ("product", Decimal("8.90"))


def test_a_crawl_is_searched_and_its_events_are_read(kraul, shop):
    shop.pages = {"/": page("/s", "/a"), "/s": product("Sencha"), "/a": product("Assam")}
    kraul.crawl(shop)
    assert [record.url for record in api.search("sencha", data=kraul.data)] == [f"{shop.url}/s"]
    events = api.read_events("page-extracted", data=str(kraul.data))
    assert {event.record.heading for event in events} >= {"Sencha", "Assam"}


def test_what_the_caller_can_mend_is_a_kraul_error(tmp_path):
    with pytest.raises(api.KraulError, match="no crawl in"):
        api.search("tee", data=tmp_path)
    with pytest.raises(api.KraulError, match="no topic"):
        next(api.read_events("pages", data=tmp_path))
    with pytest.raises(api.KraulError, match="larger than"):
        api.extract_page(bytes(11 * 2**20))
