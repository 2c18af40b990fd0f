"""Logs on standard error: a line of text, or of JSON, for each record."""

import json
import logging
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from msgspec.structs import asdict

from streams.settings import Secret, Settings


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("streams").setLevel(logging.INFO)
    # They report each failed attempt with a traceback. Kraul reports the outage once.
    for library in ("elastic_transport", "opensearch", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


class Formatter(logging.Formatter):
    """Formats a record and blanks out secrets, which a library may have put into an exception."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_json
        self._secrets = sorted(_secrets_in(settings), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._without_secrets(record.getMessage())
        trace = self._without_secrets(self.formatException(record.exc_info)) if record.exc_info else None
        if self._as_json:
            entry = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(entry | ({"exception": trace} if trace else {}))
        # A message can quote a shop, which must not forge a line or steer the terminal.
        line = "".join(character if character.isprintable() else " " for character in message)
        return f"{time} {record.levelname} {line}" + (f"\n{trace}" if trace else "")

    def _without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<secret>")
        return text


def _secrets_in(settings: Settings) -> set[str]:
    secrets = {name: value.reveal() for name, value in asdict(settings).items() if isinstance(value, Secret)}
    url = secrets.pop("elasticsearch", "")
    try:
        password = urlsplit(url).password or ""
    except ValueError:
        password = url
    return {*secrets.values(), password, unquote(password)} - {""}
