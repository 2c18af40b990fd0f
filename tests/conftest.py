import pytest
from hypothesis import HealthCheck, settings

from tests.support.command import Kraul
from tests.support.shop import Shop

pytest_plugins = ["tests.servers"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


SLOW_FOLDERS = {"cluster", "demo", "e2e", "faults", "formats", "web"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever starts the `kraul` command or a server is left out of `make quick`."""
    for item in items:
        if "kraul" in item.fixturenames or item.path.parent.name in SLOW_FOLDERS:
            item.add_marker(pytest.mark.slow)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_runtimes"):
        runtimes = ["embedded", pytest.param("kafka", marks=pytest.mark.cluster)]
        metafunc.parametrize("kraul", runtimes, indirect=True)


@pytest.fixture
def kraul(request, tmp_path):
    variables = {}
    if getattr(request, "param", None) == "kafka":
        variables = {
            "KRAUL_KAFKA": request.getfixturevalue("kafka_server"),
            "KRAUL_ELASTICSEARCH": request.getfixturevalue("opensearch_server"),
            "KRAUL_NAMESPACE": request.getfixturevalue("namespace"),
            "KRAUL_KAFKA_PARTITIONS": "2",
        }
    command = Kraul(tmp_path, KRAUL_METRICS_PORT="0", **variables)
    yield command
    command.stop()


@pytest.fixture
def open_shop():
    shops = []

    def open_one(pages=None, **options):
        shops.append(Shop(pages, **options))
        return shops[-1]

    yield open_one
    for shop in shops:
        shop.close()


@pytest.fixture
def shop(open_shop):
    return open_shop()
