def test_operators_see_each_shop_and_can_ask_about_a_url(server, shops):
    overview = server.get("/operator", lang="en")
    assert overview.texts("tbody .phase") == ["done"] * 3
    assert "indexer" in overview.texts(".figures dt")
    assert "cart" in server.get("/operator/explain", url=f"{shops[0]}?add-to-cart=1").texts(".panel h2")[0]
