"""What a release has stored must open whole in every later one."""

import json
import tarfile

import msgspec
import pytest

from streams.topology import TOPICS
from tests.formats.sample import QUESTIONS, SAMPLES
from tests.support.command import Kraul


@pytest.fixture(params=sorted(SAMPLES.glob("*.tar.gz")), ids=lambda path: path.name)
def folder(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def cut_to(old, new):
    """The new value without the fields that a later release has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def assert_same_answers(kraul, folder, names):
    stored = json.loads((folder / "answers.json").read_bytes())
    for name in names:
        old = stored["answers"][name]
        assert old
        assert cut_to(old, kraul.lines(*QUESTIONS[name].format(stored["shop"]).split())) == old


def test_there_is_a_sample():
    assert list(SAMPLES.glob("*.tar.gz"))


def test_an_event_of_each_topic_is_read_with_nothing_lost(folder):
    files = list((folder / "events").iterdir())
    assert len(files) >= 14
    for file in files:
        topic, value = TOPICS[file.name], file.read_bytes()
        plain = msgspec.msgpack.decode if topic.carries_bytes else msgspec.json.decode
        assert cut_to(plain(value), plain(topic.encode(topic.decode(value)))) == plain(value)


def test_a_data_folder_answers_as_it_did_and_its_agents_go_on(folder):
    kraul = Kraul(folder)
    assert_same_answers(kraul, folder, QUESTIONS)
    assert kraul.lines("changes", "--json", "--cursor", "cursor.json") == []
    assert kraul.lines("replay", "--json")[0]["pages"] == 4
    kraul("shops", "remove", kraul.lines("shops", "list", "--json")[0]["shop"])
    assert (kraul.records(), kraul.lines("status", "--json")[0]["dead_letters"]) == ({}, 0)
    assert [entry["change"] for entry in kraul.lines("changes", "--json", "--cursor", "cursor.json")] == [
        "removed"
    ] * 2


def test_a_backup_is_restored(folder, tmp_path_factory):
    kraul = Kraul(tmp_path_factory.mktemp("restored"))
    kraul("log", "import", folder / "backup.jsonl.gz")
    assert_same_answers(kraul, folder, ["shops", "changes", "history"])
    assert len(kraul.records()) == 4
