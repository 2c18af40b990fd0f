from pathlib import Path

import pytest

from tests.cluster.support import Site


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.cluster)


@pytest.fixture
def open_site(tmp_path):
    sites = []

    def open_one(kafka, search, namespace, **variables):
        sites.append(Site(tmp_path, kafka, search, namespace, **variables))
        return sites[-1]

    yield open_one
    for site in sites:
        site.stop()


@pytest.fixture
def site(kafka_server, opensearch_server, namespace, open_site):
    """On the servers that all tests share."""
    return open_site(kafka_server, opensearch_server, namespace)
