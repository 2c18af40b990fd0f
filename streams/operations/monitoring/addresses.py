"""The Apprise URLs of the targets, each with a name: those in `KRAUL_NOTIFY`, and those from the console.

The URLs are secret, so the console's stay out of the log and its backups, in a file for its owner alone.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

import filelock
import msgspec

from streams.errors import KraulError
from streams.files import replacing
from streams.settings import Settings

TARGETS_FILE = "targets.json"
DEFAULT_NAME = "default"
"""Of the URLs in `KRAUL_NOTIFY` that have no name."""
EVERY_TARGET = "all"

_NAME = r"\w[\w.-]{0,39}"
_NEXT_URL = re.compile(rf"(?:\A|[\s,]+)(?:({_NAME})=)?(?=[a-zA-Z0-9]+://)")


class Address(NamedTuple):
    name: str
    url: str
    is_saved: bool = False
    """By the console."""


def addresses(settings: Settings) -> list[Address]:
    """What in `KRAUL_NOTIFY` is no URL is listed too, so that it is refused."""
    before, *parts = _NEXT_URL.split(settings.notify.reveal() if settings.notify else "")
    named = [(None, before)] * bool(before.strip()) + list(zip(parts[::2], parts[1::2], strict=True))
    return [
        *(Address((name or DEFAULT_NAME).casefold(), url.strip(" \t\r\n,")) for name, url in named),
        *(Address(name, url, is_saved=True) for name, url in _saved(settings).items()),
    ]


def target_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys(address.name for address in addresses(settings)))


def require_known(settings: Settings, names: Iterable[str]) -> None:
    """A process without any target may run beside a crawl that has some, so it accepts every name."""
    known = target_names(settings)
    if unknown := [name for name in names if known and name not in known]:
        raise KraulError("target.unknown", names=unknown)


def parse_name(typed: str) -> str:
    if not re.fullmatch(_NAME, name := "-".join(typed.casefold().split())):
        raise KraulError("target.bad_name")
    return name


def mail_url(*, to: str, server: str, security: str, user: str, password: str, sender: str) -> str:
    """`server` may end in a port. `security` is `starttls`, `ssl` or `insecure`."""
    if not re.fullmatch(r"[\w.-]+(:\d{1,5})?", server):
        raise KraulError("target.bad_server", typed=server[:80])
    if not (user + password).isascii():
        raise KraulError("target.login_not_ascii")
    recipients = re.findall(r"[^\s,;]+", to)
    sender = sender or (user if "@" in user else "".join(recipients[:1]))
    for address in (*(recipients or [""]), sender):
        if not re.fullmatch(r"[^@\s]+@[^@\s]+", address):
            raise KraulError("target.bad_mail", typed=address[:80])
    options = {"to": ",".join(recipients), "from": sender, "smtp": server.partition(":")[0], "mode": security}
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    scheme = "mailto" if security == "insecure" else "mailtos"
    return f"{scheme}://{login}{server}?{urlencode(options, quote_via=quote)}"


def save_address(settings: Settings, name: str, url: str | None) -> None:
    """None removes it."""
    path = settings.data / TARGETS_FILE
    try:
        with filelock.FileLock(f"{path}.lock"):
            kept = {known: each for known, each in {**_saved(settings), name: url}.items() if each}
            with replacing(path) as file:
                file.write(msgspec.json.encode(kept))
    except OSError as error:
        raise KraulError("storage.unusable", path=path, cause=error) from None


def _saved(settings: Settings) -> Mapping[str, str]:
    path = settings.data / TARGETS_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError) as error:
        raise KraulError("storage.unusable", path=path, cause=error) from None
