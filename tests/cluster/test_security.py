"""Kafka and Elasticsearch 9 as they run in production: behind TLS and a login."""

import base64
import json
import logging
import ssl
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from deploy import servers
from streams.runtime.service.logs import Formatter
from streams.settings import Secret, Settings
from tests.cluster.support import catalogue, eventually, http
from tests.servers import new_folder, start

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
    (server.config / "users_roles").write_text("superuser:kraul\n")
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
    login = {"authorization": "Basic " + base64.b64encode(f"kraul:{SEARCH_PASSWORD}".encode()).decode()}
    # No more than docs/cluster.md says that Kraul needs.
    rights = {"indices": [{"names": ["test*"], "privileges": ["manage", "read", "write"]}]}
    wanted = {"name": "kraul", "role_descriptors": {"kraul": rights}}
    tls = ssl.create_default_context(cafile=ca_file)

    def new_key():
        status, text = http(f"{search.address}/_security/api_key", "POST", wanted, login, tls)
        return status == 200 and json.loads(text)["encoded"]

    yield SimpleNamespace(
        kafka=kafka.secure_address, search=search.address, ca_file=str(ca_file), api_key=eventually(new_key)
    )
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


def test_a_crawl_with_passwords(site, shop):
    shop.pages = catalogue(2)
    site.crawl(shop)
    assert len(site.records()) == 3


def test_a_worker_with_scram_and_an_api_key(site, shop, secured):
    site.env |= {
        "KRAUL_KAFKA_SASL_MECHANISM": "scram-sha-512",
        "KRAUL_ELASTICSEARCH_API_KEY": secured.api_key,
        "KRAUL_ELASTICSEARCH_USERNAME": "",
        "KRAUL_ELASTICSEARCH_PASSWORD": "",
    }
    shop.pages = catalogue(2)
    worker = site.worker().ready()
    site("shops", "add", "--delay", 0, shop.url)
    eventually(lambda: len(site.records()) == 3)
    eventually(lambda: site.status(shop)["pages"] == 3)
    worker.terminate()
    assert KAFKA_PASSWORD not in worker.log
    assert secured.api_key not in worker.log


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"KRAUL_KAFKA_PASSWORD": "wrong-s3cret"}, "Invalid username or password"),
        ({"KRAUL_KAFKA_SASL_MECHANISM": "SCRAM-SHA-256"}, "not enabled on broker"),
        ({"KRAUL_KAFKA_CA_FILE": "", "KRAUL_KAFKA_TLS": "true"}, "certificate verify failed"),
        ({"KRAUL_KAFKA_CA_FILE": ""}, "Does it expect TLS"),
        ({"KRAUL_KAFKA_USERNAME": "", "KRAUL_KAFKA_PASSWORD": ""}, "or a login"),
        ({"KRAUL_ELASTICSEARCH_PASSWORD": "wrong-s3cret"}, "refused the login"),
        ({"KRAUL_ELASTICSEARCH_CA_FILE": ""}, "KRAUL_ELASTICSEARCH_CA_FILE"),
    ],
)
def test_a_failed_login_names_its_cause_and_no_secret(site, shop, wrong, cause):
    site.env |= wrong
    said = site.crawl(shop, fails=True).stderr
    assert cause in said
    assert "s3cret" not in said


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
