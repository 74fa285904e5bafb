-- A word now keeps its combining marks and underscores, which moves the MinHash bands of texts that have any. So the
-- next run cleans every page again, or new pages would miss their old near duplicates.
INSERT INTO unclean_urls SELECT url_key FROM cleaned_pages ORDER BY url_key ON CONFLICT DO NOTHING;
