"""Stores a small installation as this release writes it, for every later release to open.

python -m tests.formats.write_sample

Never write a released sample again: what it proves is that old data opens.
"""

import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from streams.agents import extractor
from streams.agents.extractor.page_result import page_result
from streams.events import DeadLetter, PageFetched, StateImported, StoredRow
from streams.settings import VERSION
from streams.topology import TOPICS, topic_of
from tests.agents.conftest import OneShop
from tests.formats.sample import QUESTIONS, SAMPLES, stock
from tests.support.command import Kraul
from tests.support.shop import Reply, Shop, product


def write_installation(folder):
    kraul = Kraul(folder)
    with closing(Shop()) as shop:
        shop.pages = stock(shop.url)
        kraul.crawl(shop, "--name", "Teehaus", "--postcode", "04109")
        kraul("hide", shop.url + "/privat")
        shop.pages |= {"/assam": product("Assam", "7.90"), "/weg": Reply(status=404)}
        kraul.crawl(shop, "--refresh")
    answers = {name: kraul.lines(*question.format(shop.url).split()) for name, question in QUESTIONS.items()}
    (folder / "answers.json").write_bytes(msgspec.json.encode({"shop": shop.url, "answers": answers}))
    kraul("log", "export", "backup.jsonl.gz")
    kraul("changes", "--cursor", "cursor.json")


def one_event_a_topic():
    crawl = OneShop()
    crawl.pages = stock("https://tee.example")
    crawl.start()
    crawl.pages |= {"/assam": product("Assam", "7.90"), "/weg": Reply(status=404)}
    crawl.ask("refresh_requested_at")
    page = next(event for event in crawl.events(PageFetched) if event.url.endswith("/assam"))
    others = [
        page,
        extractor.replayed(page, page_result(page).outcome, 2),
        StateImported(key="tee.example", rows=(StoredRow("failing", page.url, True),)),
        DeadLetter(agent="extractor", topic="page-fetched", key=page.url, value=b"?", error="ValueError: ?"),
    ]
    return {topic_of(event).name: event for event in [*crawl.log, *others]}


def write_events(folder):
    folder.mkdir()
    events = one_event_a_topic()
    for name, topic in TOPICS.items():
        (folder / name).write_bytes(topic.encode(events[name]))


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_installation(Path(name))
        write_events(Path(name, "events"))
        with tarfile.open(SAMPLES / f"{VERSION}.tar.gz", "x:gz") as archive:
            archive.add(name, ".", filter=_anonymous)
