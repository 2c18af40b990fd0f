"""What the operator can do with one URL, from its own page or from its shop's."""

from streams.operations.hiding import hide_pages
from streams.operations.refetch import request_refetch
from streams.web.console.page import Done, Form
from streams.web.site import Site


def _refetch(site: Site, form: Form) -> Done:
    request_refetch(site.installation, [form["url"]])
    return Done()


def _hide(site: Site, form: Form) -> Done:
    (pattern,) = hide_pages(site.installation, [form["url"]])
    return Done(pattern.known_pages)


def _unhide(site: Site, form: Form) -> Done:
    hide_pages(site.installation, [form["url"]], undo=True)
    return Done()


ACTIONS = {"refetch": _refetch, "hide": _hide, "unhide": _unhide}
