-- Logs that keep a copy in step, site rules, and forgetting a page under all its names.

-- `given` names the options that the run was given in any way. The marks are the ends of the two logs when the run
-- finished; until then, when it started. Runs from before the logs have none.
ALTER TABLE runs ADD given text[], ADD corpus_mark bigint, ADD page_mark bigint;
ALTER TABLE captures ADD unmatched_selectors text;
ALTER TABLE pages ADD environment text;
ALTER TABLE chunks ADD worker text, ADD environment text;

-- `row_digest` is of all that an export gives of the page, and `capture_id` the capture that was its latest then.
ALTER TABLE corpus_changes ADD row_digest uuid, ADD capture_id bigint;
CREATE FUNCTION row_digest(page corpus) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT md5(jsonb_strip_nulls(
        to_jsonb(page) - '{recipe_id,extracted_from,captured_at,capture_id,gone}'::text[]
    )::text)::uuid
$$;
UPDATE corpus_changes log SET row_digest = row_digest(corpus), capture_id = corpus.capture_id
FROM corpus WHERE corpus.page_id = log.page_id;

-- Each change of a URL's latest page. `page_id` is NULL while it has none with text, or is gone.
CREATE TABLE page_changes (
    change_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url_key   uuid NOT NULL,
    page_id   bigint,
    content   uuid
);
CREATE INDEX ON page_changes (url_key, change_id);

CREATE FUNCTION page_digest(page pages) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT md5(concat(
        page.page_id, E'\n', page.title, E'\n', page.author, E'\n', page.published - date '2000-01-01', E'\n',
        page.language, E'\n', page.markdown
    ))::uuid
$$;
INSERT INTO page_changes (url_key, page_id, content)
SELECT u.url_key, u.page_id, page_digest(pages) FROM urls u JOIN pages USING (page_id) WHERE NOT gone AND text <> '';

UPDATE runs SET corpus_mark = (SELECT coalesce(max(change_id), 0) FROM corpus_changes),
    page_mark = (SELECT coalesce(max(change_id), 0) FROM page_changes)
WHERE run_id = (SELECT max(run_id) FROM runs);

-- For a run from before the log, the captures tell most of it.
ALTER FUNCTION changes_since RENAME TO changes_by_captures;

CREATE FUNCTION changes_since(last_run bigint)
RETURNS TABLE (change text, page_id bigint, earlier_page_id bigint, capture_id bigint, url_key uuid)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    mark bigint := CASE WHEN last_run <= 0 THEN 0 ELSE (
        SELECT page_mark FROM pagecut.runs WHERE run_id <= last_run ORDER BY run_id DESC LIMIT 1
    ) END;
BEGIN
    IF mark IS NULL THEN
        RETURN QUERY SELECT c.*, (SELECT url_key FROM pagecut.captures WHERE capture_id = c.capture_id)
        FROM pagecut.changes_by_captures(last_run) c;
        RETURN;
    END IF;
    RETURN QUERY
    SELECT CASE WHEN now.content IS NULL THEN 'removed' WHEN was.content IS NULL THEN 'added' ELSE 'changed' END,
        u.page_id, was.page_id, u.capture_id, touched.url_key
    FROM (SELECT url_key, max(change_id) AS last FROM pagecut.page_changes WHERE change_id > mark GROUP BY 1) touched
    JOIN LATERAL (SELECT content FROM pagecut.page_changes WHERE change_id = touched.last OFFSET 0) now ON true
    LEFT JOIN LATERAL (
        SELECT page_id, content FROM pagecut.page_changes WHERE url_key = touched.url_key AND change_id <= mark
        ORDER BY change_id DESC LIMIT 1
    ) was ON true
    LEFT JOIN LATERAL (SELECT page_id, capture_id FROM pagecut.urls WHERE url_key = touched.url_key OFFSET 0) u ON true
    WHERE now.content IS DISTINCT FROM was.content;
END $$;
COMMENT ON FUNCTION changes_since IS 'The URLs whose latest page was added, changed or removed after this run ended.';

-- Every URL that was touched, even if it is back as it was: a copy may have been taken in between.
CREATE FUNCTION corpus_changes_since(last_run bigint)
RETURNS TABLE (change text, url_key uuid, page_id bigint, capture_id bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    mark bigint := coalesce(
        (SELECT corpus_mark FROM pagecut.runs WHERE run_id <= last_run ORDER BY run_id DESC LIMIT 1), 0
    );
BEGIN
    RETURN QUERY
    SELECT CASE WHEN now.digest IS NULL THEN 'removed' WHEN was.digest IS NULL THEN 'added' ELSE 'changed' END,
        touched.url_key, now.page_id, now.capture_id
    FROM (SELECT url_key, max(change_id) AS last FROM pagecut.corpus_changes WHERE change_id > mark GROUP BY 1) touched
    JOIN LATERAL (SELECT * FROM pagecut.corpus_changes WHERE change_id = touched.last OFFSET 0) now ON true
    LEFT JOIN LATERAL (
        SELECT digest FROM pagecut.corpus_changes WHERE url_key = touched.url_key AND change_id <= mark
        ORDER BY change_id DESC LIMIT 1
    ) was ON true
    WHERE now.digest IS NOT NULL OR last_run > 0;
END $$;
COMMENT ON FUNCTION corpus_changes_since IS 'The rows of corpus that were added, changed or removed after this run ended.';
GRANT SELECT ON corpus_changes, page_changes TO PUBLIC; -- for these functions. They hold only ids and hashes

-- An alias is forgotten with its page, and allowed again with it.
ALTER TABLE forgotten ADD alias_of uuid;

-- How a forgotten page is known under a new name: hashes of its address, and of its host, title and text.
CREATE TABLE forgotten_traits (
    trait   uuid NOT NULL,
    url_key uuid NOT NULL,
    PRIMARY KEY (trait, url_key)
);

COMMENT ON COLUMN runs.given IS 'The options that it was given, by a flag, a Param, a variable or the file.';
COMMENT ON COLUMN runs.corpus_mark IS 'Its place in the log that corpus_changes_since reads.';
COMMENT ON COLUMN runs.page_mark IS 'Its place in the log that changes_since reads.';
COMMENT ON COLUMN captures.unmatched_selectors IS 'The keys of its site''s rule that matched nothing on it; NULL if none.';
COMMENT ON COLUMN pages.environment IS 'The versions of Chromium and Tesseract, and a digest of the fonts, where it was rendered.';
