"""Kafka and Elasticsearch 9 as they run in production: behind TLS and a login."""

import json
import logging
from contextlib import closing
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from deploy import servers
from streams.errors import KraulError
from streams.runtime.backends import open_installation
from streams.runtime.service.logs import Formatter
from streams.search.elastic_client import SearchServer
from streams.settings import Secret, Settings, load_settings
from tests.cluster.support import catalogue
from tests.servers import new_folder, start
from tests.support.shop import Reply

KAFKA_PASSWORD = "kafka-s3cret"
SEARCH_PASSWORD = "search/s3cret"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"


def secured_kafka(certificate):
    server = servers.Kafka(new_folder())
    server.secure_address = f"127.0.0.1:{server.port('secure')}"
    certificate.private_key_and_cert_chain_pem.write_to_path(server.folder / "server.pem")
    server.format_options = ("--add-scram", f"SCRAM-SHA-512=[name=kraul,password={KAFKA_PASSWORD}]")
    listeners = {
        "PLAINTEXT": server.address,
        "CONTROLLER": server.controller,
        "SASL_SSL": server.secure_address,
    }
    server.settings = {
        "listeners": ",".join(f"{name}://{address}" for name, address in listeners.items()),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": server.folder / "server.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{PLAIN} required user_kraul="{KAFKA_PASSWORD}";',
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{SCRAM} required;",
    }
    return server


def secured_elasticsearch(certificate):
    server = servers.Elasticsearch9(
        new_folder(),
        {
            "xpack.security.enabled": True,
            "xpack.security.http.ssl.enabled": True,
            "xpack.security.http.ssl.key": "key.pem",
            "xpack.security.http.ssl.certificate": "certificate.pem",
        },
    )
    certificate.private_key_pem.write_to_path(server.config / "key.pem")
    certificate.cert_chain_pems[0].write_to_path(server.config / "certificate.pem")
    (server.config / "users").write_text(f"kraul:{SEARCH_PASSWORD}\n")
    (server.config / "users_roles").write_text("crawler:kraul\n")
    # No more than docs/cluster.md says that Kraul needs.
    rights = {"indices": [{"names": ["test*"], "privileges": ["manage", "read", "write"]}]}
    (server.config / "roles.yml").write_text(json.dumps({"crawler": rights}))
    return server


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    authority = trustme.CA()
    ca_file = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    certificate = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    # The one form of key that Kafka reads.
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    certificate = trustme.LeafCert(pkcs8, certificate.cert_chain_pems[0].bytes(), [])
    kafka, search = secured_kafka(certificate), secured_elasticsearch(certificate)
    start(kafka, search)
    yield SimpleNamespace(kafka=kafka.secure_address, search=search.address, ca_file=str(ca_file))
    kafka.kill()
    search.kill()


@pytest.fixture
def site(secured, open_site, namespace):
    return open_site(
        secured.kafka,
        secured.search,
        namespace,
        KRAUL_KAFKA_CA_FILE=secured.ca_file,
        KRAUL_KAFKA_USERNAME="kraul",
        KRAUL_KAFKA_PASSWORD=KAFKA_PASSWORD,
        KRAUL_ELASTICSEARCH_CA_FILE=secured.ca_file,
        KRAUL_ELASTICSEARCH_USERNAME="kraul",
        KRAUL_ELASTICSEARCH_PASSWORD=SEARCH_PASSWORD,
    )


def test_a_crawl_with_plain_and_commands_with_scram(site, shop):
    shop.pages = catalogue(2)
    said = site.crawl(shop)
    assert "s3cret" not in said.stdout + said.stderr
    site.env["KRAUL_KAFKA_SASL_MECHANISM"] = "scram-sha-512"
    assert site.status(shop)["pages"] == 3
    site("replay")
    assert len(site.records()) == 3


def test_an_api_key_is_sent_in_place_of_the_password(shop):
    """Elastic's build for tests cannot issue keys, so a plain web server shows what is sent."""
    shop.otherwise = lambda path: Reply("{}", 401, {"Content-Type": "application/json"})
    url = Secret(shop.url.replace("//", "//me:s3cret@"))
    settings = Settings(elasticsearch=url, elasticsearch_api_key=Secret("a2V5OnMzY3JldA=="))
    with closing(SearchServer(settings)) as server, pytest.raises(KraulError, match="refused the login"):
        server.request("GET", "/")
    assert {seen.headers["authorization"] for seen in shop.requests} == {"ApiKey a2V5OnMzY3JldA=="}


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"KRAUL_KAFKA_PASSWORD": "wrong-s3cret"}, "Invalid username or password"),
        ({"KRAUL_KAFKA_SASL_MECHANISM": "SCRAM-SHA-256"}, "does not offer this KRAUL_KAFKA_SASL"),
        ({"KRAUL_KAFKA_CA_FILE": "", "KRAUL_KAFKA_TLS": "true"}, "certificate verify failed"),
        ({"KRAUL_KAFKA_CA_FILE": ""}, "Does it expect TLS"),
        ({"KRAUL_KAFKA_USERNAME": "", "KRAUL_KAFKA_PASSWORD": ""}, "or a login"),
        ({"KRAUL_ELASTICSEARCH_PASSWORD": "wrong-s3cret"}, "refused the login"),
        ({"KRAUL_ELASTICSEARCH_CA_FILE": ""}, "KRAUL_ELASTICSEARCH_CA_FILE"),
    ],
)
def test_a_failed_login_names_its_cause_and_no_secret(site, monkeypatch, wrong, cause):
    for name, value in (site.env | wrong).items():
        monkeypatch.setenv(name, value)
    with (
        pytest.raises(KraulError, match=cause) as raised,
        open_installation(load_settings(), create=True) as opened,
    ):
        opened.settle()
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("as_json", [False, True])
def test_a_log_line_holds_no_secret_and_no_forged_line(as_json):
    settings = Settings(
        kafka_password=Secret('quo"ted'),
        elasticsearch=Secret("https://me:in%2Furl@search.example"),
        log_json=as_json,
    )
    error = ValueError("in/url in%2Furl")
    record = logging.LogRecord(
        "any", logging.ERROR, "", 0, "%s\nforged", ('quo"ted',), (ValueError, error, None)
    )
    text = Formatter(settings).format(record)
    assert text.count("<secret>") == 3
    assert "\nforged" not in text
