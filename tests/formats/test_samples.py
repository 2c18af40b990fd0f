"""A data folder, a backup and one event of each topic, as version 0.1.0 stored them."""

import json

import pytest

from streams.topology import TOPICS
from tests.formats.sample import QUESTIONS, SAMPLES, assert_nothing_is_lost, cut_to, unpack
from tests.support.command import Kraul


@pytest.fixture
def folder(tmp_path):
    return unpack(SAMPLES / "0.1.0.tar.gz", tmp_path)


def assert_same_answers(kraul, folder, names):
    stored = json.loads((folder / "answers.json").read_bytes())
    for name in names:
        old = stored["answers"][name]
        assert old
        assert cut_to(old, kraul.lines(*QUESTIONS[name].format(stored["shop"]).split())) == old


def test_an_event_of_each_topic_is_read_with_nothing_lost(folder):
    files = list((folder / "events").iterdir())
    assert len(files) >= 14
    for file in files:
        assert_nothing_is_lost(TOPICS[file.name], file.read_bytes())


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
