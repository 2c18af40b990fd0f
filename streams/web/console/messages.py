"""Where messages go, and each catalogue's daily digest."""

from collections.abc import Iterable, Mapping

from streams.events import DigestScheduled
from streams.operations.monitoring import digests
from streams.operations.monitoring.addresses import addresses, mail_url, target_names
from streams.operations.monitoring.digest_message import digest_message
from streams.operations.monitoring.target_edits import add_target, remove_target
from streams.operations.monitoring.targets import send_test, targets_of
from streams.texts import Text
from streams.views.monitoring.catalogues import catalogue, catalogues
from streams.views.monitoring.digest import digest, last_sent, last_tries
from streams.web.console import guide
from streams.web.console.page import Context, Done, Form, Page
from streams.web.site import Site

_BOX = "to."
_LINES = 20


def chosen_targets(form: Form, known: Iterable[str] = ()) -> list[str]:
    """The known names of targets, with the changes to the form's boxes."""
    boxes = form.changed(*(name[4:] for name in form.typed if name.startswith(f"was.{_BOX}")))
    checked = dict.fromkeys(known, "on") | {name.removeprefix(_BOX): box for name, box in boxes.items()}
    return [name for name, box in checked.items() if box]


def _messages(site: Site, _: Mapping[str, str]) -> Context:
    installation = site.installation
    # The scheme is all of a URL that may be shown.
    listed = {(each.name, each.is_saved): each.url.partition("://") for each in addresses(site.settings)}
    return {
        "targets": [(*key, scheme if mark else "?") for key, (scheme, mark, _) in listed.items()],
        "target_names": target_names(site.settings),
        "digests": [
            (digests.schedule_of(installation, name), list(last_tries(installation, name).values()))
            for name in catalogues(installation)
        ],
    }


def _schedule(site: Site, form: Form) -> Done:
    known = digests.schedule_of(site.installation, form["catalogue"])
    names = ("at", "zone", "language")
    # The form for a first schedule suggests values, which are not stored yet.
    typed = form.changed(*names) if known.at else {name: form[name] for name in names if name in form.typed}
    schedule = digests.changed_schedule(known, typed, tuple(chosen_targets(form, known.targets)))
    digests.save_schedule(site.installation, site.settings, schedule)
    return Done(wording=None if schedule.at else "no_digest")


def _send_digest(site: Site, form: Form) -> Done:
    form.progress(Text("start.jobs.digesting"))
    return Done(len(digests.send_now(site.installation, site.settings, _for_this_reader(site, form))))


def _preview(site: Site, form: Form) -> Done:
    installation, schedule = site.installation, _for_this_reader(site, form)
    form.progress(Text("start.jobs.digesting"))
    news = digest(installation, catalogue(installation, schedule.key), last_sent(installation, schedule.key))
    return Done(details=digest_message(news, schedule.language, digests.zone_of(schedule), _LINES))


def _for_this_reader(site: Site, form: Form) -> DigestScheduled:
    known = digests.schedule_of(site.installation, form["catalogue"])
    return known if known.at else digests.changed_schedule(known, {"language": form["language"]}, None)


def _add(site: Site, form: Form, url: str) -> Done:
    form.progress(Text("start.jobs.sending"))
    add_target(site.settings, form["name"], url, form.language)
    guide.mark(site.settings, guide.TESTED)
    return Done()


def _add_mail(site: Site, form: Form) -> Done:
    fields = ("to", "server", "security", "user", "password", "sender")
    return _add(site, form, mail_url(**{name: form[name] for name in fields}))


def _add_url(site: Site, form: Form) -> Done:
    return _add(site, form, form["url"])


def _remove(site: Site, form: Form) -> Done:
    remove_target(site.installation, site.settings, form["name"])
    return Done()


def _send_test(site: Site, form: Form) -> Done:
    form.progress(Text("start.jobs.sending"))
    sent = list(send_test(targets_of(site.settings, form["name"].split()), form.language))
    guide.mark(site.settings, guide.TESTED)
    return Done(len(sent))


PAGE = Page(
    "messages.html",
    _messages,
    {
        "add_mail": _add_mail,
        "add_target": _add_url,
        "remove_target": _remove,
        "send_test": _send_test,
        "schedule_digest": _schedule,
        "send_digest": _send_digest,
        "preview_digest": _preview,
    },
)
