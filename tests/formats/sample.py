import tarfile
from pathlib import Path

import msgspec

SAMPLES = Path(__file__).parent / "samples"
QUESTIONS = {
    "export": "export",
    "search": "search Bancha --json",
    "shops": "shops list --json",
    "changes": "changes --json",
    "history": "history {}/assam --json",
    "explain": "explain {}/bancha --json",
}


def cut_to(old, new):
    """The new value without the fields that a later release has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def unpack(sample, folder):
    with tarfile.open(sample) as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_nothing_is_lost(topic, value):
    plain = msgspec.msgpack.decode if topic.carries_bytes else msgspec.json.decode
    assert cut_to(plain(value), plain(topic.encode(topic.decode(value)))) == plain(value)
