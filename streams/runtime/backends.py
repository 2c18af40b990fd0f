"""Opens the runtime that the settings name."""

from contextlib import AbstractContextManager

from streams.runtime.installation import Installation
from streams.settings import Settings


def open_installation(settings: Settings, *, create: bool = False) -> AbstractContextManager[Installation]:
    """With `create`, a missing installation is set up; without, it is an error."""
    # Imported late: Faust alone takes most of a second.
    if settings.kafka:
        from streams.runtime.kafka.installation import KafkaInstallation

        return KafkaInstallation(settings, create=create)
    from streams.runtime.embedded.installation import EmbeddedInstallation

    return EmbeddedInstallation(settings, create=create)
