"""The rules that an operator teaches for a shop: how they are learnt from an example, and applied."""
