"""A pytest plugin: real Kafka and search servers, started on first use.

Those that `make servers` has running are reused. Tests share them, and keep apart through `namespace`.
"""

import asyncio
import json
import os
import shutil
import tempfile
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from deploy import servers

# Inherited by the processes of pytest-xdist, so that they share one set of servers.
FOLDER_VARIABLE = "KRAUL_TEST_SERVERS"

_in_use = {}


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    folder = Path(tempfile.mkdtemp(prefix="kraul-servers-"))
    folder.chmod(0o755)
    os.environ[FOLDER_VARIABLE] = str(folder)

    def end_servers():
        for server_folder in folder.iterdir():
            servers.Server(server_folder).kill()
        shutil.rmtree(folder)

    config.add_cleanup(end_servers)


@contextmanager
def tools_required():
    try:
        yield
    except servers.MissingToolError as advice:
        if os.environ.get("CI") == "true":
            pytest.fail(str(advice), pytrace=False)
        pytest.skip(str(advice))


def start(*some):
    with tools_required():
        servers.at_once(server.start for server in some)


def new_folder():
    """For a server that a test configures or disturbs. Whatever runs in it is ended with the test run."""
    return Path(os.environ[FOLDER_VARIABLE]) / uuid.uuid4().hex[:8]


def _shared(name):
    standing = servers.SERVERS[name](servers.STANDING / name)
    server = standing if standing.pid else servers.SERVERS[name](Path(os.environ[FOLDER_VARIABLE]) / name)
    start(server)
    _in_use[name] = server
    return server.address


@pytest.fixture(scope="session")
def kafka_server():
    """host:port"""
    return _shared("kafka")


@pytest.fixture(scope="session")
def opensearch_server():
    return _shared("opensearch")


@pytest.fixture(scope="session")
def elasticsearch_server():
    """Elasticsearch 8, without the language analyzers."""
    return _shared("elasticsearch")


@pytest.fixture(scope="session")
def elasticsearch9_server():
    return _shared("elasticsearch9")


@pytest.fixture
def namespace():
    """A prefix of the test's own. Topics and indices that start with it are deleted afterwards."""
    name = f"test{uuid.uuid4().hex[:10]}"
    yield name
    clear_namespace(name)


def clear_namespace(name):
    for server in _in_use.values():
        if isinstance(server, servers.Kafka):
            asyncio.run(_delete_topics(server.address, name))
        else:
            _delete_indices(server.address, name)


async def _delete_topics(address, prefix):
    from aiokafka.admin import AIOKafkaAdminClient

    admin = AIOKafkaAdminClient(bootstrap_servers=address)
    await admin.start()
    try:
        if topics := [topic for topic in await admin.list_topics() if topic.startswith(prefix)]:
            await admin.delete_topics(topics)
    finally:
        await admin.close()


def _delete_indices(address, prefix):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{address}/{prefix}*/_settings?expand_wildcards=all") as answer:
        indices = ",".join(json.load(answer))
    if indices:
        direct.open(urllib.request.Request(f"{address}/{indices}", method="DELETE")).close()
