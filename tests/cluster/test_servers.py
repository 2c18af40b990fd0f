import pytest

from deploy import servers
from tests.servers import new_folder, start


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
@pytest.mark.parametrize(("kind", "tool"), [(servers.Kafka, "Java 17"), (servers.OpenSearch, "micromamba")])
def test_a_missing_tool_is_named_and_fails_only_in_ci(monkeypatch, tmp_path, ci, outcome, kind, tool):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(servers, "CACHE", tmp_path)
    with pytest.raises(
        (pytest.skip.Exception, pytest.fail.Exception), match=f"Please install {tool}"
    ) as raised:
        start(kind(new_folder()))
    assert raised.type is outcome
