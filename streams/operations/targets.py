"""The targets that `KRAUL_NOTIFY` names, reached through Apprise."""

import hashlib
import logging
from typing import TYPE_CHECKING

from streams.agents.alerts.messages import Message
from streams.errors import KraulError
from streams.settings import Settings

if TYPE_CHECKING:
    from apprise import NotifyBase

_TIMEOUT_SECONDS = 60

# Its records can hold parts of the URLs, which are secret.
logging.getLogger("apprise").propagate = False


class Target:
    def __init__(self, service: "NotifyBase", number: int) -> None:
        self._service = service
        self.name = f"target {number} ({service.service_name})"
        """Safe to show and to store."""
        public_url: str = service.url(privacy=True)  # type: ignore[no-untyped-call]
        self.id = hashlib.sha256(public_url.encode()).hexdigest()[:12]
        """Made from the URL without its secrets."""
        self.max_length = int(service.body_maxlen)

    def send(self, message: Message) -> bool:
        """Returns whether the target has taken it."""
        from apprise import Apprise, NotifyFormat

        # As declared text, Apprise escapes it for targets that read HTML or Markdown.
        return bool(
            Apprise(self._service).notify(
                message.body, message.title, body_format=NotifyFormat.TEXT, timeout=_TIMEOUT_SECONDS
            )
        )


def targets_of(settings: Settings) -> list[Target]:
    """Raises `KraulError` if there is none, or one is not valid."""
    if settings.notify is None:
        raise KraulError("KRAUL_NOTIFY is not set, so alerts have nowhere to go")
    # Imported late: it takes a second, and most crawls send nothing.
    from apprise import Apprise

    services = Apprise()
    if not services.add(settings.notify.reveal()) or not len(services):
        # The value is not repeated, since it holds secrets.
        raise KraulError("KRAUL_NOTIFY holds something that is not a valid Apprise URL")
    targets = [Target(service, number) for number, service in enumerate(services, 1)]
    for number, target in enumerate(targets):
        # Two webhooks of one service may differ in their secrets alone.
        target.id += f"-{sum(other.id.startswith(target.id) for other in targets[:number])}"
    return targets
