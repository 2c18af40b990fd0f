"""Adds and removes the console's targets.

Whoever has the console's token gets no further into the machine and its network than the crawl does. So
these targets are limited to a few services, to public addresses, and to options that read no file.
"""

import socket
from contextlib import suppress

from streams.errors import KraulError
from streams.operations.monitoring.addresses import EVERY_TARGET, Address, addresses, parse_name, save_address
from streams.operations.monitoring.targets import arguments_in, send_test, targets_at
from streams.runtime.installation import Installation
from streams.settings import Settings
from streams.urls.addresses import is_public
from streams.views.monitoring.digest import schedules
from streams.views.monitoring.watches import watches

_SELF_HOSTED = {"mailto", "mailtos", "ntfy", "ntfys", "json", "jsons"}
_SERVICES = {*_SELF_HOSTED, "tgram", "slack", "discord"}
_OPTIONS = {"to", "cc", "bcc", "from", "name", "smtp", "mode", "user", "pass", "token", "auth", "priority"}


def add_target(settings: Settings, typed_name: str, url: str, language: str = "en") -> None:
    """Saves it once it has taken a test message. It replaces a saved one of that name."""
    name, arguments = parse_name(typed_name), arguments_in(url)
    if settings.kafka:
        raise KraulError("target.not_on_kafka")
    if name == EVERY_TARGET or any(
        known.name == name and not known.is_saved for known in addresses(settings)
    ):
        raise KraulError("target.name_taken", name=name)
    if arguments.get("schema") not in _SERVICES or arguments.get("qsd", {}).keys() - _OPTIONS:
        raise KraulError("target.unsupported", services=sorted(_SERVICES), options=sorted(_OPTIONS))
    try:
        targets = targets_at([Address(name, url, is_saved=True)])
    except KraulError:
        raise KraulError("target.invalid") from None
    if arguments["schema"] in _SELF_HOSTED and not settings.allow_private:
        _require_public(targets[0].host)
    list(send_test(targets, language))
    save_address(settings, name, url)


def remove_target(installation: Installation, settings: Settings, name: str) -> None:
    users = [watch.subject for watch in watches(installation).values() if name in watch.targets]
    users += [each.key for each in schedules(installation).values() if each.at and name in each.targets]
    if users:
        raise KraulError("target.in_use", name=name, users=users[:5])
    save_address(settings, name, None)


def _require_public(host: str) -> None:
    # A name that cannot be looked up fails the test.
    with suppress(OSError, UnicodeError):
        if not all(is_public(str(found[4][0])) for found in socket.getaddrinfo(host.strip("[]"), None)):
            raise KraulError("target.private", host=host)
