"""Pure crawl decisions: URLs, robots.txt, sitemaps and the schedule."""
