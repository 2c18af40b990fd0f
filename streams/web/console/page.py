"""What all pages of the console share: each shows something, and its forms post to its own address.

Each action runs as a job. One that takes more than a moment goes on in the background, while the browser
shows its progress and then its outcome.
"""

import hashlib
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from http import HTTPStatus
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from aiohttp import web

from streams.errors import KraulError, NotFoundError
from streams.web.console.access import csrf_token, is_operator, require_own_form
from streams.web.console.guide import first_steps
from streams.web.jobs import Job, Progress
from streams.web.rendering import language_of, render
from streams.web.site import Site

Row = TypeVar("Row")
Choice = TypeVar("Choice", bound=StrEnum)
Context = dict[str, object]

ROWS_PER_PAGE = 50
PATIENCE_SECONDS = 2.0
"""How long a request waits for its job."""

_OUTCOME_PARAMETERS = {"done", "n", "job"}


class Upload(NamedTuple):
    filename: str
    file: io.BytesIO


class Form:
    """The fields of a posted form. One that is missing reads as empty."""

    def __init__(self, fields: Mapping[str, object], language: str = "en") -> None:
        self.language = language
        """That of the page that it was posted from."""
        self.typed = {name: value.strip() for name, value in fields.items() if isinstance(value, str)}
        # A job may outlast the request, whose files are closed then.
        self._uploads = {
            name: Upload(value.filename, io.BytesIO(value.file.read()))
            for name, value in fields.items()
            if isinstance(value, web.FileField)
        }
        self.job: Job | None = None

    def __getitem__(self, name: str) -> str:
        return self.typed.get(name, "")

    def changed(self, *names: str) -> dict[str, str]:
        """Those of these fields that differ from what the form showed. Others may be newer by now."""
        return {
            name: self[name]
            for name in names
            # A browser leaves out a box that is not checked.
            if (name in self.typed or self[f"was.{name}"] == "on")
            and self[name] != self.typed.get(f"was.{name}")
        }

    def choice(self, name: str, options: type[Choice]) -> Choice:
        try:
            return options(self[name])
        except ValueError:
            raise KraulError("http.400") from None

    def upload(self, name: str) -> Upload | None:
        return self._uploads.get(name)

    def progress(self, step: str, done: int | None = None, total: int | None = None) -> None:
        """Tells the operator what a long action is doing. The step is a `Text`."""
        if self.job:
            self.job.progress = Progress(step, done, total)

    def fingerprint(self) -> str:
        """Each showing of a page has its own `csrf` field, so only a repeated click has the same."""
        digest = hashlib.sha256(ascii(self.typed).encode())
        for upload in self._uploads.values():
            digest.update(ascii(upload.filename).encode() + upload.file.getvalue())
        return digest.hexdigest()


class Done(NamedTuple):
    """The outcome of an action. Its text is the one under `console.done` with the action's name."""

    number: int = 1
    notes: Sequence[str] = ()
    """Remarks, as on an uploaded file."""
    go_to: tuple[str, Mapping[str, str]] | None = None
    """The path and parameters of the page to show next, if it is another."""
    details: object = None
    """What else that page shows of the outcome, such as a preview."""
    wording: str | None = None
    """The name of another text under `console.done`."""


@dataclass(frozen=True)
class Page:
    template: str
    context: Callable[[Site, Mapping[str, str]], Context]
    actions: Mapping[str, Callable[[Site, Form], Done]] = field(default_factory=dict)

    def get(self, site: Site, request: web.Request) -> web.Response:
        job, done = site.jobs.get(request.query.get("job", "")), request.query.get("done")
        if job and not done:
            return self._follow(site, request, job)
        is_known = done in language_of(request).texts["console"]["done"]
        outcome = Done(whole_number(request.query.get("n", ""), default=1))
        outcome = (job and job.outcome) or outcome
        return self._render(site, request, done=done if is_known else None, outcome=outcome)

    def post(self, site: Site, request: web.Request, form: Form) -> web.Response:
        require_own_form(site.token.secret, form["csrf"])
        if form["do"] not in self.actions:
            raise web.HTTPBadRequest

        def work() -> Done:
            outcome = self.actions[form["do"]](site, form)
            site.clear_cache()
            return outcome

        query = {name: value for name, value in request.query.items() if name not in _OUTCOME_PARAMETERS}
        form.job = Job(form["do"], request.path, query, form.typed, form.fingerprint())
        try:
            job = site.jobs.start(form.job, work)
        except KraulError as error:
            return self._render(site, request, HTTPStatus.TOO_MANY_REQUESTS, failed=form, error=error.text)
        if job.finished.wait(PATIENCE_SECONDS):
            return self._follow(site, request, job)
        job.is_awaited = True
        raise _redirect(request, job.path, job.query | {"job": job.id})

    def _follow(self, site: Site, request: web.Request, job: Job) -> web.Response:
        """Shows a job's progress or its error, or leads on to its outcome."""
        if not job.finished.is_set():
            response = render(request, "console/job.html", job=job, **_frame(site, request))
            response.headers["Refresh"] = "1"
            return response
        job.is_awaited = False
        if job.error:
            return self._render(
                site, request, HTTPStatus.BAD_REQUEST, failed=Form(job.typed), error=job.error
            )
        outcome: Done = job.outcome
        path, parameters = outcome.go_to or (job.path, job.query)
        more = {"job": job.id} if outcome.notes or outcome.details else {}
        # After a redirect, reloading the page does not repeat the action.
        note = {"done": outcome.wording or job.action, "n": outcome.number}
        raise _redirect(request, path, {**parameters, **note, **more})

    def _render(self, site: Site, request: web.Request, status: int = 200, **state: object) -> web.Response:
        try:
            template, context = self.template, self.context(site, request.query)
            state["first_steps"] = first_steps(site) if state.get("done") else None
        except NotFoundError:
            raise
        except KraulError as error:
            # Unlike a visitor, the operator sees the cause.
            template, context = "unavailable.html", {"cause": error.text}
            status = HTTPStatus.SERVICE_UNAVAILABLE
        if context.get("input_error"):
            status = HTTPStatus.BAD_REQUEST
        return render(
            request, f"console/{template}", status=status, **_frame(site, request) | state | context
        )


def _frame(site: Site, request: web.Request) -> dict[str, Any]:
    """What `base.html` and the macros need."""
    may_change = is_operator(request)
    return {
        "path": request.path,
        "first_steps": None,
        "may_change": may_change,
        "csrf": csrf_token(site.token.secret) if may_change else "",
        "jobs": site.jobs.awaited() if may_change else [],
        "done": None,
        "failed": None,
    }


def _redirect(request: web.Request, path: str, parameters: Mapping[str, object]) -> web.HTTPSeeOther:
    kept = {"lang": language_of(request).code} if "lang" in request.query else {}
    return web.HTTPSeeOther(f"{path}?{urlencode({**parameters, **kept})}")


@contextmanager
def unless_gone(error_key: str) -> Iterator[None]:
    """For a removal. If a page that is out of date asks for it again, the operator has what they wanted."""
    try:
        yield
    except KraulError as error:
        if getattr(error.text, "key", None) != f"errors.{error_key}":
            raise


class Paged(Generic[Row]):
    """The rows on one page of a table. A page number out of range gives the nearest page."""

    def __init__(self, rows: Sequence[Row], query: Mapping[str, str]) -> None:
        self.total = len(rows)
        self.last = max(math.ceil(self.total / ROWS_PER_PAGE), 1)
        self.number = min(max(whole_number(query.get("page", ""), default=1), 1), self.last)
        self.rows = rows[(self.number - 1) * ROWS_PER_PAGE : self.number * ROWS_PER_PAGE]


def whole_number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else default
