"""What goes out of the log, into a backup or a pipe."""

import gzip
import json

import pytest

from tests.support.shop import page, product


@pytest.mark.both_runtimes
def test_a_backup_holds_no_erased_body_and_a_closed_pipe_ends_quietly(kraul, open_shop):
    kept = open_shop({"/": page("/tee", "/privat"), "/tee": product("Tee"), "/privat": product("Privat")})
    removed = open_shop({"/": page("/tee"), "/tee": product("Tee")})
    kraul.crawl(kept, removed)
    kraul("hide", kept.url + "/privat")
    kraul("shops", "remove", removed.url)
    kraul("log", "export", "backup.jsonl.gz")
    with gzip.open(kraul.folder / "backup.jsonl.gz") as lines:
        events = [line["event"] for line in map(json.loads, lines) if line.get("topic") == "page-fetched"]
    assert {event["url"] for event in events if event["body"]} == {kept.url + "/", kept.url + "/tee"}

    tail = kraul.start("log", "tail", "page-extracted", "--all")
    tail.stdout.close()
    assert tail.stderr.read() == ""
    tail.wait()
