"""Settings of a process: from flags, then `KRAUL_*` variables, then `kraul.toml`."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from streams.errors import KraulError

BOT_NAME = "Kraul"
VERSION = "0.1.0"
SETTINGS_FILE = Path("kraul.toml")
MAX_DELAY = 86_400
MIN_INTERVAL, MAX_INTERVAL = 0.05, 30
"""In days."""

Port = Annotated[int, Meta(ge=0, le=65535)]
Count = Annotated[int, Meta(ge=1)]


class Secret:
    """Text that must not reach a log. Only `reveal` gives it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "<secret>"


class Settings(Struct, frozen=True, kw_only=True):
    data: Path = Path("kraul-data")

    # What a newly added shop starts with.
    delay: Annotated[float, Meta(ge=0, le=MAX_DELAY)] = 1.0
    max_pages: Count = 100_000
    max_interval: Annotated[float, Meta(ge=MIN_INTERVAL, le=MAX_INTERVAL)] = 7.0
    """The most days between two visits to a page."""

    contact_url: Annotated[str, Meta(pattern=r"\A(https?://|mailto:)[!-'*-~]+\Z")] | None = None
    allow_private: bool = False
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30.0
    requests_per_address: Count = 4
    requests_at_once: Count = 256
    max_backlog: Count = 10_000
    """Pages awaiting extraction at which fetching is held."""

    namespace: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9_-]*\Z")] | None = None
    kafka: str | None = None
    kafka_partitions: Count = 12
    kafka_replicas: Count | None = None
    kafka_tls: bool = False
    kafka_ca_file: Path | None = None
    kafka_sasl_mechanism: str | None = None
    kafka_username: str | None = None
    kafka_password: Secret | None = None

    elasticsearch: Secret | None = None
    """A URL, which may hold a password."""
    elasticsearch_api_key: Secret | None = None
    elasticsearch_username: str | None = None
    elasticsearch_password: Secret | None = None
    elasticsearch_ca_file: Path | None = None

    metrics_host: str = "127.0.0.1"
    metrics_port: Port = 9464
    log_json: bool = False

    host: str = "127.0.0.1"
    port: Port = 8080
    operator_token: Secret | None = None
    operator_contact: str | None = None
    postcodes: Path | None = None

    @property
    def user_agent(self) -> str:
        contact = f"; +{self.contact_url}" if self.contact_url else ""
        return f"{BOT_NAME}/{VERSION} (product search bot{contact})"


def load_settings(**flags: object) -> Settings:
    """A flag that is None was not given."""
    names = Settings.__struct_fields__
    # Other KRAUL_* variables are left alone: Kubernetes sets some for every service named kraul-something.
    variables = {name: value for name in names if (value := os.environ.get(f"KRAUL_{name.upper()}"))}
    given = {name: value for name, value in flags.items() if value is not None}
    values = _read_file(SETTINGS_FILE) | variables | given
    try:
        return msgspec.convert(values, Settings, strict=False, dec_hook=_from_text)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        raise KraulError(f"The setting {name.rstrip('`')} is wrong: {problem}.") from None


def _from_text(wanted: type, value: Any) -> Any:
    return Path(value).expanduser() if wanted is Path else wanted(str(value))


def _read_file(path: Path) -> dict[str, object]:
    if not path.exists():
        return {}
    try:
        written: Mapping[str, object] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise KraulError(f"{path} is not valid TOML in UTF-8: {error}") from None
    values = {name.lower().replace("-", "_"): value for name, value in written.items()}
    for name in values.keys() - set(Settings.__struct_fields__):
        close = difflib.get_close_matches(name, Settings.__struct_fields__, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise KraulError(f"{path} has an unknown setting, {name}.{hint}")
    return values
