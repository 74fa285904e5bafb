-- A source's query may hold a token. Mask its values where runs have named it.

CREATE FUNCTION pg_temp.masked(source text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN source ~* '^\s*https?://[^?]*\?'
        THEN regexp_replace(source, '([?&][^=&]*=)[^&]+', '\1***', 'g') ELSE source END
$$;

UPDATE runs
SET sources = ARRAY(SELECT pg_temp.masked(source) FROM unnest(sources) WITH ORDINALITY AS s (source, n) ORDER BY n)
WHERE array_to_string(sources, '') LIKE '%?%';

-- A source that gave no page, and a sitemap that could not be read, stand as their own `url`.
UPDATE inputs
SET source = pg_temp.masked(source),
    url = CASE WHEN status = 'failed' AND (url = source OR reason LIKE 'sitemap unread%')
        THEN pg_temp.masked(url) ELSE url END,
    reason = replace(replace(reason, source, pg_temp.masked(source)), coalesce(url, ''), pg_temp.masked(coalesce(url, '')))
WHERE source <> pg_temp.masked(source) OR reason LIKE 'sitemap unread%';

DROP FUNCTION pg_temp.masked;

COMMENT ON COLUMN runs.sources IS 'Its sources as given, without credentials and with their query values masked.';
