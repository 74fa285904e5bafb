-- What each remote list, sitemap or feed named when it was last read. On a night when it cannot be read, these are
-- fetched in its stead. `source_key` is a hash of the source as given, and `listing` the file under it that named the URL.
CREATE TABLE listed_urls (
    source_key uuid NOT NULL,
    url_key    uuid NOT NULL,
    listing    text NOT NULL,
    url        text NOT NULL,
    host       text NOT NULL,
    PRIMARY KEY (source_key, url_key)
);

-- Earlier runs tell what the listings named, as far as their query was not masked.
INSERT INTO listed_urls
SELECT CAST(left(encode(sha256(convert_to(source, 'UTF8')), 'hex'), 32) AS uuid), url_key, source, url, host
FROM (
    SELECT *, rank() OVER (PARTITION BY source ORDER BY run_id DESC) AS age FROM inputs
    WHERE source ~* '^https?://' AND source NOT LIKE '%?%' AND url <> source AND url_key IS NOT NULL
        AND archive_id IS NULL AND run_id IN (SELECT run_id FROM runs WHERE kind <> 'reextract')
) named
WHERE age = 1
ON CONFLICT DO NOTHING;
