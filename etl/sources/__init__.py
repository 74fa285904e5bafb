"""Where pages come from: URL lists, sitemaps, feeds, web archives and saved pages."""
