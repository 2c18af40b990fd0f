# ruff: noqa: E501 - a line of HTML reads best unbroken
"""What Kraul adds around extruct: exact numbers, order and positions."""

import subprocess
import sys

import pytest

from tests.extract.pages import assert_product, bare, html, marked_up, read, record_of


@pytest.mark.parametrize(
    ("members", "expected", "is_broken"),
    [
        ('"price": 8.90, "sku": 12.10', {"price": "8.90", "sku": "12.10"}, False),
        ('"price": 8.90, "sku": 12345678901234567890123', {"sku": "12345678901234567890123"}, False),
        ('"price": 8.90, "gtin12": 042100005264', {"price": "8.90", "gtin": "042100005264"}, True),
        ('"gtin12": 042100005264, "name": "Der "beste"", "price": 8.90', {"gtin": "042100005264"}, True),
        ('"price": 8,90, "sku": "T-17"', {"price": "8.90", "sku": "T-17"}, True),
        ('"price": 8.90, /* netto: 8.32 */ "sku": "T-17"', {"price": "8.90", "sku": "T-17"}, True),
    ],
)
def test_json_numbers_stay_as_written(members, expected, is_broken):
    page = marked_up(f'{{"@type": "Product", "name": "Sencha Bio", "offers": {{{members}}}}}')
    assert_product(page, **expected)
    assert ("broken-json-ld" in read(page).findings) is is_broken


@pytest.mark.parametrize("naming", ["property", "name"])
def test_opengraph_in_the_body_and_under_either_attribute(naming):
    tags = f'<meta {naming}="product:price:amount" content="8.90"><meta {naming}="product:brand" content="Tee &amp; Grün">'
    assert_product(bare(tags), price="8.90", brand="Tee & Grün")


def test_rdfa_with_a_reference_and_a_price_written_for_people():
    body = """<div vocab="https://schema.org/" typeof="Product"><h1 property="name">Sencha Bio</h1>
        <img property="image" src="/z.jpg"><img property="image" src="/a.jpg"><link property="offers" resource="#o"></div>
        <p typeof="schema:Offer" resource="#o"><b property="schema:price">1.015</b>
        <link property="schema:availability" href="https://schema.org/InStock"></p>"""
    assert_product(html(body), price="1015", availability="InStock", image="https://tee.example/z.jpg")


def test_rdfa_breadcrumbs_keep_the_order_of_the_page():
    names = [f"Stufe {letter}" for letter in "ZYXWVUTSRQPO"]
    steps = "".join(
        f'<li property="itemListElement" typeof="ListItem"><a property="item" typeof="WebPage" href="/{name[-1]}"><span property="name">{name}</span></a></li>'
        for name in names
    )
    trail = record_of(html(f'<ol typeof="BreadcrumbList">{steps}</ol><h1>Tee</h1>')).breadcrumbs
    assert [(step.name, step.url) for step in trail] == [(n, f"https://tee.example/{n[-1]}") for n in names]


@pytest.mark.parametrize("arguments", [["--help"], ["search", "tee"]])
def test_commands_that_extract_nothing_do_not_import_extruct(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-c", "from streams.cli.main import main; main()"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, cwd=tmp_path, check=False)
    assert " click" in done.stderr
    assert " extruct" not in done.stderr
