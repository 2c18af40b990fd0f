"""An offer as matching sees it: a record with the features of the whole, and of each variant."""

from functools import cached_property

from streams.match.features import Features, features
from streams.records import Product, Record, Variant


class Offer:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.url = record.url or ""
        self.shop = record.shop or ""
        self.references = tuple(filter(None, (record.url, getattr(record, "offer_id", None))))
        self._product = record.product or Product()
        self.variants = self._product.variants

    @cached_property
    def features(self) -> Features:
        """Its GTINs include those of the variants."""
        gtins = (self._product.gtin, *(variant.gtin for variant in self.variants))
        return self._features(self._name, gtins, Variant(sku=self._product.sku))

    def variant_features(self, variant: Variant) -> Features:
        name = variant.name or ""
        whole_name = name if self._name.lower() in name.lower() else f"{self._name} {name}"
        return self._features(whole_name, (variant.gtin,), variant)

    def variant_with(self, gtins: frozenset[str]) -> Variant | None:
        """The only variant that has one of these GTINs."""
        found = [variant for variant in self.variants if variant.gtin and variant.gtin.lstrip("0") in gtins]
        return found[0] if len(found) == 1 else None

    @property
    def _name(self) -> str:
        return self._product.name or self.record.heading

    def _features(self, name: str, gtins: tuple[str | None, ...], variant: Variant) -> Features:
        product = self._product
        return features(
            name,
            brand=product.brand,
            gtins=gtins,
            mpn=product.mpn,
            sku=variant.sku,
            condition=product.condition,
            price=variant.price or product.price,
            currency=product.currency,
        )
