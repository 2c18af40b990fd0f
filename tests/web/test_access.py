import base64
import os
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from streams.settings import Secret, Settings
from streams.web.console import PAGES
from streams.web.console.access import is_open_without_token
from tests.support.command import wait_until
from tests.web.serving import Client

TOKEN = "geheim-ü"
LOGIN = {"Authorization": "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()}


@pytest.mark.parametrize("headers", [{"Host": "suche.example"}, {"X-Forwarded-For": "192.0.2.1"}])
def test_the_operators_pages_are_off_behind_a_proxy(server, headers):
    for path in PAGES:
        assert "KRAUL_OPERATOR_TOKEN" in server.get(path, headers).texts("h1")[0]
        assert server.get(path, headers, "POST").status in {404, 405}
    assert server.get("/", headers).status == 200


def test_the_operators_pages_are_open_only_on_loopback_and_without_a_token():
    assert is_open_without_token(Settings())
    assert is_open_without_token(Settings(host="::1"))
    assert not is_open_without_token(Settings(host="0.0.0.0"))
    assert not is_open_without_token(Settings(operator_token=Secret("x")))


def test_a_token_guards_the_operators_pages(serve_here):
    server = serve_here(operator_token=Secret(TOKEN))
    assert server.get("/operator", LOGIN | {"Host": "suche.example"}).status == 200
    assert {server.get(path).status for path in PAGES} == {401}
    assert server.get("/operator", {"Authorization": "Bearer geheim-ü".encode()}).status == 200
    for wrong in ("", "Bearer geheim", "Basic ???", "Bearer \xff"):
        refused = server.get("/operator/explain", {"Authorization": wrong})
        assert refused.status == 401
        assert refused.headers["WWW-Authenticate"].startswith("Basic")


def test_a_request_from_another_site_changes_nothing(serve_here):
    server = serve_here()
    form = server.form("/operator", "add") | {"addresses": "tee.example"}

    def post(fields, headers=None):
        return server.get("/operator", headers, "POST", urlencode(fields).encode()).status

    for wrong in ("", ".", "ü", form["csrf"][:-1], "x" + form["csrf"]):
        assert post(form | {"csrf": wrong}) == 403
    assert post(form, {"Sec-Fetch-Site": "cross-site"}) == 403
    assert post(form, {"Sec-Fetch-Site": "same-site", "Origin": "null"}) == 403
    assert post(form, {"Origin": "https://other.example"}) == 403
    assert server.get("/operator", **form).status == 200
    assert server.installation.shops() == {}

    assert post(form, {"Origin": server.url}) == 200
    assert list(server.installation.shops()) == ["tee.example"]


def test_a_form_that_cannot_be_read_is_refused_and_the_api_takes_none(serve_here):
    server = serve_here()
    assert server.submit("/operator", "add", do="explode").status == 400
    for content_type in ("multipart/form-data", "multipart/form-data; boundary=x"):
        assert server.get("/operator", {"Content-Type": content_type}, "POST", b"\xff--x").status == 400
    too_large = server.get("/operator", {"Content-Length": str(2**26)}, "POST", b"")
    assert too_large.texts("h1") == ["Die Datei ist größer als 32 MB."]
    assert server.get("/api/search", None, "POST", b"q=x").status == 405


NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; {directives} }} }}
}}
"""


@pytest.fixture
def behind_nginx(tmp_path):
    program = shutil.which("nginx") or shutil.which("nginx", path=f"{sys.prefix}/nginx/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "This needs nginx: run `make proxy`."
        )
    started = []

    def start(server, directives):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        folder = tmp_path / f"nginx-{port}"
        folder.mkdir()
        (folder / "nginx.conf").write_text(
            NGINX_CONF.format(port=port, upstream=server.url, directives=directives)
        )
        started.append(subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]))
        # It writes this file once it listens.
        wait_until(lambda: (folder / "nginx.pid").exists() or started[-1].poll())
        return Client(f"http://127.0.0.1:{port}")

    yield start
    for process in started:
        process.terminate()
        process.wait()


FORWARDING = "proxy_set_header Host $http_host; proxy_set_header X-Forwarded-For $remote_addr;"


@pytest.mark.parametrize("directives", [FORWARDING, ""], ids=["forwarding", "rewriting-the-host"])
def test_behind_a_proxy_the_console_works_with_the_token_only(serve_here, behind_nginx, directives):
    server = serve_here(operator_token=Secret(TOKEN))
    proxy = behind_nginx(server, directives)
    assert [proxy.get(path).status for path in ("/", "/bot", "/api/search", "/operator")] == [200] * 3 + [401]

    form = urlencode(proxy.form("/operator", "add", LOGIN) | {"addresses": "tee.example"}).encode()
    assert proxy.get("/operator", None, "POST", form).status == 401
    assert proxy.get("/operator", LOGIN | {"Sec-Fetch-Site": "cross-site"}, "POST", form).status == 403
    assert server.installation.shops() == {}
    assert proxy.get("/operator", LOGIN | {"Origin": "null"}, "POST", form).texts("tbody th a") == [
        "tee.example"
    ]


def test_behind_a_proxy_the_console_is_off_without_a_token(serve_here, behind_nginx):
    proxy = behind_nginx(serve_here(), FORWARDING)
    assert [proxy.get(path).status for path in ("/", "/operator")] == [200, 404]
