"""URLs to a WARC: guarded, polite and incremental."""
