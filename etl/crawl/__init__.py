"""Finding a site's pages: its sitemaps and feeds first, and then the links of each page that is loaded."""
