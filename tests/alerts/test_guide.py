"""Runs the commands of the guide to monitoring prices, with shops and a target on loopback."""

import re
import shlex
from pathlib import Path

from tests.support.shop import page, product

GUIDE = Path(__file__).parents[2] / "docs/monitoring-prices.md"


def honey(price):
    return product("Waldhonig 500 g", price).replace('"name"', '"gtin13": "4006381333931", "name"')


def test_the_guide_leads_to_the_alert_that_it_shows(kraul, open_shop, webhook):
    farm = open_shop({"/": page("/waldhonig"), "/waldhonig": honey("8.90")})
    deli = open_shop({"/": page("/honig"), "/honig": honey("9.20")})
    keeper = open_shop({"/rapshonig": product("Rapshonig", "6.90")})
    text = GUIDE.read_text().replace("ntfys://ntfy.example/my-prices", webhook.url)
    for name, shop in {"hofladen": farm, "feinkost": deli, "imkerei": keeper}.items():
        text = text.replace(f"at {name}.example", f"at {shop.name}")
        text = re.sub(rf"(https://)?{name}\.example", shop.url, text)
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    (kraul.folder / "catalogue.csv").write_text(dict(blocks)["csv"])
    kraul.env |= {"KRAUL_ALLOW_PRIVATE": "true", "KRAUL_DELAY": "0"}

    for line in "".join(block for language, block in blocks if language == "sh").splitlines():
        program, *arguments = shlex.split(line)
        if "--prices" in arguments:
            farm.pages["/waldhonig"] = honey("7.90")
            deli.pages["/honig"] = honey("8.50")
        if program == "export":
            kraul.env |= dict(argument.split("=", 1) for argument in arguments)
        else:
            assert program == "kraul"
            kraul(*arguments)

    test_message, alert = webhook.take()
    assert test_message.startswith("Kraul: test")
    assert alert.endswith(dict(blocks)["text"].strip())
    assert keeper.paths == ["/robots.txt", "/rapshonig"]
