import base64

import pytest

from streams.settings import Secret, Settings
from streams.web.operators import is_open_without_token


@pytest.mark.parametrize("headers", [{"Host": "suche.example"}, {"X-Forwarded-For": "192.0.2.1"}])
@pytest.mark.parametrize("path", ["/operator", "/operator/explain"])
def test_the_operators_pages_are_off_behind_a_proxy(server, path, headers):
    assert server.get(path, headers).status == 404
    assert server.get("/", headers).status == 200


def test_the_operators_pages_are_open_only_on_loopback_and_without_a_token():
    assert is_open_without_token(Settings())
    assert is_open_without_token(Settings(host="::1"))
    assert not is_open_without_token(Settings(host="0.0.0.0"))
    assert not is_open_without_token(Settings(operator_token=Secret("x")))


def test_a_token_guards_the_operators_pages(serve):
    server = serve(KRAUL_OPERATOR_TOKEN="geheim-ü")
    basic = base64.b64encode("anyone:geheim-ü".encode()).decode()
    assert server.get("/operator", {"Authorization": f"Basic {basic}", "Host": "suche.example"}).status == 200
    assert server.get("/operator", {"Authorization": "Bearer geheim-ü".encode()}).status == 200
    for wrong in ("", "Bearer geheim", "Basic ???", "Bearer \xff"):
        refused = server.get("/operator/explain", {"Authorization": wrong})
        assert refused.status == 401
        assert refused.headers["WWW-Authenticate"].startswith("Basic")
