-- Boilerplate is told by its share of a host's pages and its place; editions are no duplicates; an alias gives way.

-- No verdict of the earlier rules stays. The rows of cleaned_pages do, so that `corpus` is whole until the next run.
TRUNCATE host_paragraphs, repeated_paragraphs, buckets;
UPDATE cleaned_pages SET paragraph_keys = '{}', bucket_keys = '{}';
INSERT INTO unclean_urls SELECT url_key FROM cleaned_pages ORDER BY url_key ON CONFLICT DO NOTHING;

-- How many rows of cleaned_pages have each `host_key`: a hash of the host, or NULL for a page that is gone or empty.
CREATE TABLE host_sizes (
    host_key bigint PRIMARY KEY,
    pages    integer NOT NULL
);

-- `alias_keys` are the URLs that the page says it stands for.
ALTER TABLE cleaned_pages ADD host_key bigint, ADD alias_keys uuid[] NOT NULL DEFAULT '{}';
CREATE INDEX ON cleaned_pages USING gin (alias_keys) WITH (fastupdate = off) WHERE cardinality(alias_keys) > 0;

-- Now every paragraph that is at an edge of two pages or more. `sample` is NULL while they are too few to judge.
ALTER TABLE repeated_paragraphs
    ADD host_key bigint NOT NULL,
    ADD pages integer NOT NULL,
    ALTER sample DROP NOT NULL,
    ALTER is_boilerplate SET DEFAULT false;
CREATE INDEX ON repeated_paragraphs (host_key);
