"""The web search, its API, and the pages for shop owners and operators."""
