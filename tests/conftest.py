import pytest
from hypothesis import HealthCheck, settings

from tests.support.command import Kraul
from tests.support.shop import Shop

pytest_plugins = ["tests.servers"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
