"""Fits the weights on labelled pairs, and scores single pairs with them."""

import json
import lzma
from collections import Counter
from pathlib import Path

from streams.match.differences import contradiction
from streams.match.features import features
from streams.match.pairs import Pair
from streams.match.scoring import WEIGHTS, WEIGHTS_FILE, signals
from streams.match.verdicts import judge

# The four LSPC sets come from one crawl, so none of them is unseen while another is fitted on.
FAMILIES = ("walmart-amazon", "lspc", "wdc-products")


def read_pairs(folder: Path, pattern: str) -> list[dict]:
    paths = sorted(folder.glob(f"{pattern}.jsonl.xz"))
    return [json.loads(line) for path in paths for line in lzma.decompress(path.read_bytes()).splitlines()]


def title(side: dict) -> str:
    """LSPC's titles are several quoted strings with language tags. The first is the product's name."""
    text = side["title"]
    return text.split('"')[1] if text.startswith('"') else text


def training_rows(folder: Path) -> dict[str, list[tuple[dict[str, float], bool]]]:
    """The signals of the pairs that no rule decides, by family."""
    rows = {}
    for family in FAMILIES:
        labelled = read_pairs(folder, f"{family}*.train")
        pairs = ((Pair(*_sides(each)), each["same"]) for each in labelled)
        rows[family] = [(signals(pair), same) for pair, same in pairs if not contradiction(pair)]
    return rows


def fit(families: list[list[tuple[dict[str, float], bool]]]) -> dict[str, float]:
    """Each family counts the same, whatever its size."""
    from sklearn.linear_model import LogisticRegression

    rows = [(values, same, 3000 / len(family)) for family in families for values, same in family]
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        [[float(value) for value in values.values()] for values, _, _ in rows],
        [same for _, same, _ in rows],
        [weight for _, _, weight in rows],
    )
    return {name: round(float(weight), 2) for name, weight in zip(rows[0][0], model.coef_[0], strict=True)}


def write_weights(folder: Path) -> None:
    WEIGHTS_FILE.write_text(json.dumps(fit(list(training_rows(folder).values())), indent=2) + "\n")


def report(folder: Path) -> None:
    rows = training_rows(folder)
    print(f"{'set':16} {'weights':8} sure: precision  recall  with likely: F1")
    for path in sorted(folder.glob("*.valid.jsonl.xz")):
        name = path.name.split(".")[0]
        others = fit([rows[family] for family in FAMILIES if not name.startswith(family)])
        labelled = [(_sides(each), each["same"]) for each in read_pairs(folder, f"{name}.valid")]
        for label, weights in (("shipped", WEIGHTS), ("others", others)):
            counts = Counter((judge(*sides, weights).confidence, same) for sides, same in labelled)
            print(f"{name:16} {label:8} {figures(counts, sum(same for _, same in labelled))}")


def figures(counts: Counter, positives: int) -> str:
    """`counts` is by confidence and by whether the match is right."""
    right, wrong = counts["sure", True], counts["sure", False]
    all_right, all_wrong = right + counts["likely", True], wrong + counts["likely", False]
    f1 = 2 * all_right / (all_right + all_wrong + positives)
    precision = right / max(right + wrong, 1)
    return (
        f"{precision:15.3f} {right / positives:7.3f} {f1:16.3f}   ({wrong} of {right + wrong} sure are wrong)"
    )


def _sides(labelled: dict) -> tuple:
    return features(title(labelled["left"])), features(title(labelled["right"]))
