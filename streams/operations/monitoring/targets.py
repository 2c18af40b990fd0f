"""The targets, reached through Apprise.

Each recipient of a URL is a target of its own, since Apprise only tells whether all of them took a message.
"""

import hashlib
import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from streams.agents.alerts.messages import Message, trial_message
from streams.errors import KraulError
from streams.events.alerts import SendFailure
from streams.operations.monitoring.addresses import DEFAULT_NAME, Address, addresses
from streams.settings import Settings
from streams.texts import Text

if TYPE_CHECKING:
    from apprise import AppriseResult, NotifyBase

_ANSWER_SECONDS = 45.0
_SEND_SECONDS = 60
_MAIL = "E-Mail"
_MASTODON = "Mastodon"
"""Its recipients are mentions in one post, though Apprise counts a request for each."""
_NTFY = "ntfy"
_NTFY_LIMIT = 4000
"""Apprise allows 7,800 characters, but from 4,096 bytes on ntfy makes an attachment or refuses."""
_ROOM_TO_JOIN = 16
"""For what Apprise puts between title and body."""

# Apprise tells why it failed only in its log. The first match counts.
_FAILURES = {
    SendFailure.UNANSWERED: r"\(read timeout={seconds}\)|timed out\nSending email to|error=(504|524)",
    SendFailure.REFUSED: r"error=(?!401|404|405|408|410|429)4\d\d|Socket Exception: \(55\d, ",
    SendFailure.ERROR: r"Socket Exception: \(('Connection aborted|45\d, )",
    SendFailure.DOWN: r"error=(4\d\d|503)|Socket Exception",
}

# Its records can hold parts of the URLs, which are secret.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)


class Target:
    def __init__(self, service: "NotifyBase", name: str, own_id: str, url_id: str, group: str) -> None:
        self._service = service
        self.group = group
        """The name of its address, by which a watch chooses it."""
        self.name = name
        """Safe to show and to store."""
        self.id = own_id
        self.url_id = url_id
        """A delivery under this id has reached all recipients of the URL."""

    @property
    def max_title(self) -> int | None:
        """None if the service has no titles, and Apprise makes the title a line of the body."""
        return self._service.title_maxlen or None

    @property
    def host(self) -> str:
        return str(getattr(self._service, "smtp_host", None) or self._service.host)

    @property
    def takes_files(self) -> bool:
        return bool(self._service.attachment_support)

    def fits(self, message: Message) -> bool:
        """Counts the title, the escapes and bytes, which is safe however a service counts."""
        from apprise import NotifyFormat
        from apprise.conversion import convert_between

        service = self._service
        text_format = service.resolve_format(NotifyFormat.TEXT)
        converted = convert_between(NotifyFormat.TEXT, text_format, "".join(message))  # type: ignore[no-untyped-call]
        text = service.dialect_convert(converted, text_format)
        if service.service_name == _NTFY:
            # Apprise itself makes an attachment of long JSON, in which a letter can take six bytes.
            return len(json.dumps(text)) <= _NTFY_LIMIT
        return len(text.encode()) + _ROOM_TO_JOIN <= service.body_maxlen

    def send(self, message: Message) -> bool:
        """Returns whether the target has taken it."""
        return self.try_to_send(message) is None

    def try_to_send(self, message: Message, file: Path | None = None) -> SendFailure | None:
        from apprise import Apprise, NotifyFormat

        results: list[AppriseResult] = []

        def notify() -> None:
            # As declared text, Apprise escapes it for targets that read HTML or Markdown.
            results.append(
                Apprise(self._service).notify(
                    message.body,
                    message.title,
                    attach=file and str(file),
                    body_format=NotifyFormat.TEXT,
                    log_level=logging.DEBUG,
                )
            )

        # Under Apprise's own time limit, a silent target would keep the process from ending.
        sending = threading.Thread(target=notify, name="notify", daemon=True)
        sending.start()
        sending.join(max(_SEND_SECONDS, sum(self._service.request_timeout)))
        if not results:
            return SendFailure.UNANSWERED
        return None if results[0] else self._failure_in(results[0])

    def _failure_in(self, result: "AppriseResult") -> SendFailure:
        # Other debug lines quote the message, and so the shops' text.
        report = "\n".join(
            entry.message
            for entry in result.logs()
            if entry.level != "DEBUG" or entry.message.startswith("Socket Exception")
        )
        # A TLS handshake that stalls is called a read timeout too, but with the time allowed for connecting.
        seconds = self._service.socket_read_timeout
        found = (kind for kind, sign in _FAILURES.items() if re.search(sign.format(seconds=seconds), report))
        return next(found, SendFailure.ERROR)


def targets_of(settings: Settings, names: Collection[str] = ()) -> list[Target]:
    """Those with these names, or else all. Raises `KraulError` if there is none, or one is not valid."""
    return chosen(targets_at(addresses(settings)), names)


def chosen(targets: Iterable[Target], names: Collection[str]) -> list[Target]:
    if found := [target for target in targets if not names or target.group in names]:
        return found
    raise KraulError("watch.targets_gone")


def targets_at(listed: Sequence[Address]) -> list[Target]:
    if not listed:
        raise KraulError("watch.no_targets")
    services = [_service_of(arguments_in(address.url)) for address in listed]
    taken: Counter[str] = Counter()
    url_ids = [_new_id(service, taken) for service in services]
    targets = []
    for number, ((group, url, is_saved), whole, url_id) in enumerate(
        zip(listed, services, url_ids, strict=True), 1
    ):
        for place, service in enumerate(_by_recipient(url, whole), 1):
            name, own_id = Text("notes.sending.target", number=number, service=service.service_name), url_id
            if group != DEFAULT_NAME:
                name = Text("messages.targets.named", name=group, service=service.service_name)
            if service is not whole:
                name = Text("notes.sending.recipient", number=place, target=name)
                own_id = _new_id(service, taken)
            # Only now, since the timeout would change the id.
            _be_patient(service, url)
            # The address of one from the console has been checked, and where it redirects to has not.
            service.redirects &= not is_saved
            targets.append(Target(service, name, own_id, url_id, group))
    return targets


def arguments_in(url: str) -> dict[str, Any]:
    # Imported late: it takes a second, and most crawls send nothing.
    from apprise.plugins import url_to_dict

    return url_to_dict(url) or {}  # type: ignore[no-untyped-call]


def send_test(targets: Iterable[Target], language: str) -> Iterator[str]:
    """Yields the name of each target that takes it, and then raises an error for the others."""
    failed = []
    for target in targets:
        if target.send(trial_message(language)):
            yield target.name
        else:
            failed.append(target.name)
    if failed:
        raise KraulError("watch.not_sent", targets=failed)


def _service_of(arguments: dict[str, Any]) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    service = Apprise.instantiate(arguments, AppriseAsset(service_timeout=0))
    if service is None:
        # The value is not repeated, since it holds secrets.
        raise KraulError("watch.bad_target")
    return service


def _new_id(service: "NotifyBase", taken: Counter[str]) -> str:
    """Made from the URL without its secrets, and numbered, since two webhooks may differ in those alone."""
    public_url: str = service.url(privacy=True)  # type: ignore[no-untyped-call]
    digest = hashlib.sha256(public_url.encode()).hexdigest()[:12]
    taken[digest] += 1
    return f"{digest}-{taken[digest] - 1}"


def _by_recipient(url: str, whole: "NotifyBase") -> list["NotifyBase"]:
    """A service for each recipient, in the URL's order. What reaches them all in one request stays whole."""
    # In the URL that Apprise writes, the recipients stand one by one, however they were typed.
    tidy = arguments_in(whole.url())  # type: ignore[no-untyped-call]
    field = "events" if "events" in tidy else "targets"
    arguments, recipients = arguments_in(url), tidy.get(field) or []
    mail: Any = whole
    copies: list[str] = sorted(mail.cc | mail.bcc) if whole.service_name == _MAIL else []
    if copies:
        # A mail server may refuse a copy and deliver the rest.
        arguments |= {"cc": None, "bcc": None}
        recipients = sorted({address for _, address in mail.targets}.union(copies))
    if len(recipients) < 2 or whole.service_name == _MASTODON:
        return [whole]
    try:
        parts = [
            _service_of(arguments | {field: [one]}) for one in sorted(recipients, key=unquote(url).rfind)
        ]
    except KraulError:
        return [whole]
    # A service's length is the number of its requests. If that changes, these are no separate recipients.
    return parts if copies or sum(map(len, parts)) == len(whole) else [whole]


def _be_patient(service: "NotifyBase", url: str) -> None:
    """Apprise gives up after 4 seconds, when a slow target already has the message."""
    given = arguments_in(url)
    if "rto" not in given:
        service.socket_read_timeout = _ANSWER_SECONDS
    # Mail has one timeout for everything.
    if "cto" not in given and service.service_name == _MAIL:
        service.socket_connect_timeout = _ANSWER_SECONDS
