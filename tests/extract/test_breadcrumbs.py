# ruff: noqa: E501 - a line of HTML reads best unbroken
import pytest

from streams.records import Breadcrumb
from tests.extract.pages import html, json_ld, record_of

TRAIL = (
    Breadcrumb("Start", "https://tee.example/"),
    Breadcrumb("Tee / Kaffee", "https://tee.example/tee"),
    Breadcrumb("Sencha"),
)
START, TEA = '<a href="/">Start</a>', '<a href="/tee">Tee / Kaffee</a>'


def steps(template):
    return template.format("/", "Start") + template.format("/tee", "Tee / Kaffee")


@pytest.mark.parametrize(
    "body",
    [
        json_ld(
            {
                "@type": "BreadcrumbList",
                "itemListElement": [
                    {"position": 10, "name": "Sencha"},
                    {"position": "1", "item": {"@id": "/", "name": "Start"}},
                    {"position": 2, "name": "Tee / Kaffee", "item": "/tee"},
                ],
            }
        ),
        '<ol itemscope itemtype="https://schema.org/BreadcrumbList">'
        + steps(
            '<li itemprop="itemListElement" itemscope><a itemprop="item" href="{}"><span itemprop="name">{}</span></a>'
        )
        + "<li>Sencha</ol>",
        "<div>"
        + steps(
            '<span itemscope itemtype="http://data-vocabulary.org/Breadcrumb"><a itemprop="url" href="{}"><span itemprop="title">{}</span></a></span>'
        )
        + "Sencha</div>",
        "<div>"
        + steps('<span typeof="v:Breadcrumb"><a rel="v:url" property="v:title" href="{}">{}</a></span>')
        + "Sencha</div>",
        f'<nav aria-label="Breadcrumb"><ol><li>{START}<li>{TEA}<ul><li><a href="/a">A</a><li><a href="/b">B</a></ul><li>Sencha</ol></nav>',
        f'<div id="breadcrumbs"><a href="/tee">Zurück</a> | Sie sind hier: {START} / {TEA} / Sencha</div>',
        f'<p class="breadcrumb"><a href="/" title="Start"><i></i></a>{TEA}<span>›</span><b>Sencha</b></p>',
        f"<ul><li>{START}<li>{TEA}<li>Sencha</ul>",
        f"<p>{START} &gt; {TEA} &gt; Sencha</p>",
    ],
)
def test_forms_of_a_trail(body):
    assert record_of(html(f"{body}<h1>Sencha</h1>")).breadcrumbs == TRAIL


def test_two_arrows_make_a_trail_without_the_root():
    assert record_of(html(f'<p>{TEA} » <a href="/g">Grün</a> » Sencha</p>')).breadcrumbs[::2] == TRAIL[1:]


@pytest.mark.parametrize(
    "menu", [f"<ul><li>{START}<li>{TEA}</ul>", f"<nav><ul><li>{START}<li>{TEA}<li>Sencha</ul></nav>"]
)
def test_a_list_of_menu_entries_is_no_trail(menu):
    assert record_of(html(f"{menu}<h1>Sencha</h1>")).breadcrumbs == ()


def test_a_menu_is_no_trail():
    assert (
        record_of(html(f"<p>{START} | {TEA}</p><h1>Sencha</h1>", body_class="has-breadcrumbs")).breadcrumbs
        == ()
    )
