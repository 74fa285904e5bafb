-- Every capture is kept, and has a defect or none. One with a defect never displaces a sound one.

ALTER TABLE captures ADD defect text, ADD moved_to uuid, ADD failed_requests text;
ALTER TABLE urls ADD why_gone text, ADD moved_to uuid, ADD last_answer text;
CREATE INDEX ON urls (moved_to) WHERE moved_to IS NOT NULL;
-- `occasion` says why a run has an input that its sources did not name tonight.
ALTER TABLE inputs ADD occasion text, ADD loss text;

-- A corrected headline, author, date or link is a new version too. The hash is NULL for older pages.
ALTER TABLE pages ADD details_hash uuid, DROP CONSTRAINT pages_url_key_text_hash_key;
CREATE UNIQUE INDEX ON pages (url_key, text_hash, details_hash);

-- URLs whose captures from `since` on `judge` has yet to see. While a new capture is named here, it displaces nothing.
CREATE TABLE unjudged (
    url_key    uuid NOT NULL,
    run_id     bigint,
    since      timestamptz NOT NULL,
    capture_id bigint
);
CREATE INDEX ON unjudged (url_key);
GRANT SELECT ON unjudged TO PUBLIC; -- url_state reads it for whoever may use the schema

-- The evidence for stand-ins: each time that a URL took on a body or a title, of which `key` is a hash with the host.
-- It had another until `since`, and another again from about `until`. etl/judge/stand_ins.py says the rest.
CREATE TABLE sightings (
    key         bigint NOT NULL,
    url_key     uuid NOT NULL,
    path_key    bigint NOT NULL,
    earlier_key bigint,
    kept_title  boolean NOT NULL,
    is_brief    boolean NOT NULL,
    since       timestamptz,
    captured_at timestamptz NOT NULL,
    until       timestamptz
);
CREATE INDEX ON sightings (key);
CREATE INDEX ON sightings (url_key);

-- The keys that the evidence convicts, and when they were served. Without `since`, at any time.
CREATE TABLE stand_ins (
    key   bigint PRIMARY KEY,
    since timestamptz,
    until timestamptz
);

-- Each change of `corpus`, in the order of their commits. `digest` is of the row's content, and NULL once it has left.
CREATE TABLE corpus_changes (
    change_id   bigint PRIMARY KEY,
    run_id      bigint,
    url_key     uuid NOT NULL,
    page_id     bigint,
    digest      uuid,
    corpus_size bigint NOT NULL
);
CREATE INDEX ON corpus_changes (url_key, change_id);
CREATE INDEX ON corpus_changes (run_id);

CREATE FUNCTION content_digest(page corpus) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT md5(concat(
        page.title, E'\n', page.author, E'\n', page.published - date '2000-01-01', E'\n', page.text, E'\n', page.markdown
    ))::uuid
$$;
INSERT INTO corpus_changes
SELECT row_number() OVER (), NULL, url_key, page_id, content_digest(corpus), row_number() OVER () FROM corpus;

-- A URL that a listing no longer names is asked for ever more rarely.
ALTER TABLE listed_urls ADD absent_runs integer NOT NULL DEFAULT 0;

-- What hosts ask for in robots.txt, so that a run with a budget can plan for it.
CREATE TABLE crawl_delays (
    host    text PRIMARY KEY,
    seconds double precision NOT NULL
);

-- Requests and continuations were not read before, so each archive is indexed again when it is next a source.
ALTER TABLE records ADD defect text, ADD segment integer, DROP CONSTRAINT records_kind_check,
    ADD CHECK (kind IN ('content', 'revisit', 'continuation', 'damage')) NOT VALID;
ALTER TABLE archives ADD indexed_at timestamptz;
UPDATE archives SET indexed = false;

-- An archived page lacked the record of `url_key`, or had one only at `distance` from its own `moment`.
CREATE TABLE awaited (
    url_key       uuid NOT NULL,
    distance      interval,
    page_key      uuid NOT NULL,
    moment        timestamptz NOT NULL,
    archive_id    bigint NOT NULL,
    record_offset bigint NOT NULL,
    inner_offset  bigint NOT NULL,
    noted_at      timestamptz NOT NULL
);
CREATE INDEX ON awaited (url_key);
CREATE INDEX ON awaited (page_key);

ALTER TABLE run_examples DROP CONSTRAINT run_examples_kind_check;

-- Its text is the page's own, but doubtful: better than none, and worse than any sound one.
CREATE FUNCTION is_partial(defect text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT split_part(defect, ':', 1) IN ('cut short', 'not a GET', 'dated in the future', 'undated')
$$;

-- The answer says that the page is not there.
CREATE FUNCTION is_missing(http_status integer, defect text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN defect IS NULL THEN coalesce(http_status IN (404, 410, 451), false)
        ELSE split_part(defect, ':', 1) IN ('soft 404', 'redirect home') END
$$;

-- A URL's latest capture among those made by `until` and first loaded by `last_run` or an earlier run: the newest sound
-- one with text, else the newest doubtful or unjudged one, else the newest without text.
DROP FUNCTION url_state;
CREATE FUNCTION url_state(key uuid, until timestamptz DEFAULT 'infinity', last_run bigint DEFAULT NULL)
RETURNS TABLE (
    page_id bigint, capture_id bigint, captured_at timestamptz, gone boolean, why_gone text, moved_to uuid
) LANGUAGE sql STABLE AS $$
    WITH known AS NOT MATERIALIZED (
        SELECT * FROM pagecut.captures WHERE captured_at <= until AND (last_run IS NULL OR run_id <= last_run)
    ), judged AS NOT MATERIALIZED (
        SELECT * FROM known c
        WHERE (SELECT true FROM pagecut.unjudged u WHERE (u.url_key, u.capture_id) = (c.url_key, c.capture_id) LIMIT 1)
            IS NULL
    )
    SELECT latest.page_id, latest.capture_id, latest.captured_at, why_gone IS NOT NULL, why_gone, answers.moved_to
    FROM (
        SELECT * FROM pagecut.captures WHERE capture_id = coalesce(
            (SELECT capture_id FROM judged WHERE url_key = key AND has_text AND defect IS NULL
                ORDER BY captured_at DESC, record_id DESC LIMIT 1),
            (SELECT capture_id FROM known
                WHERE url_key = key AND has_text AND (defect IS NULL OR pagecut.is_partial(defect))
                ORDER BY captured_at DESC, record_id DESC LIMIT 1),
            (SELECT capture_id FROM known WHERE url_key = key AND page_id IS NOT NULL AND NOT has_text
                ORDER BY captured_at DESC, record_id DESC LIMIT 1)
        ) OFFSET 0
    ) latest, LATERAL (
        -- The last two answers that say whether the page is there.
        SELECT (array_agg(cause))[1] AS last_cause, count(cause) AS misses, (array_agg(moved_to))[1] AS moved_to FROM (
            SELECT CASE WHEN defect IS NULL THEN moved_to END AS moved_to, CASE
                WHEN pagecut.is_missing(http_status, defect) THEN coalesce(split_part(defect, ':', 1), 'http ' || http_status)
            END AS cause
            FROM judged WHERE url_key = key AND (
                pagecut.is_missing(http_status, defect) OR defect LIKE 'cut short%'
                OR defect IS NULL AND (page_id IS NOT NULL OR moved_to IS NOT NULL)
            ) ORDER BY captured_at DESC, record_id DESC LIMIT 2
        ) newest
    ) answers, LATERAL (
        SELECT CASE
            WHEN last_cause = 'http 410' OR misses = 2 THEN last_cause
            -- The new address must have a text of its own, that is not much older than this one.
            WHEN answers.moved_to IS NOT NULL AND (
                SELECT moved_to IS DISTINCT FROM key AND captured_at >= latest.captured_at - interval '2 days'
                FROM judged WHERE url_key = answers.moved_to AND has_text AND defect IS NULL
                ORDER BY captured_at DESC, record_id DESC LIMIT 1
            ) THEN 'moved'
            WHEN (
                SELECT max(captured_at) - min(captured_at) FROM judged
                WHERE url_key = key AND captured_at > latest.captured_at
                    AND split_part(defect, ':', 1) IN ('stand-in', 'error page', 'emptied')
            ) >= interval '30 days' THEN 'no page for 30 days'
        END AS why_gone OFFSET 0
    ) verdict
$$;

CREATE OR REPLACE VIEW outcomes AS
SELECT run_id, source, url, status, reason, capture_id, host, loss
FROM inputs
WHERE status IS NOT NULL;

-- What is stored may hold these faults already. A shell is known by its wording, or by the text that its scripts once gave.
UPDATE captures SET defect = 'dated in the future' WHERE captured_at > now() + interval '10 minutes';
UPDATE captures c SET defect = 'unfilled shell' FROM pages p
WHERE p.page_id = c.page_id AND c.defect IS NULL AND c.has_text AND p.word_count <= 15 AND (
    p.text ~* '^\s*(loading|please wait)[\s.…]*$'
    OR NOT c.used_scripts AND EXISTS (
        SELECT FROM captures filled WHERE filled.url_key = c.url_key AND filled.used_scripts AND filled.has_text
            AND (filled.payload_digest = c.payload_digest OR filled.markup_digest = c.markup_digest)
    )
);
INSERT INTO unjudged (url_key, since)
SELECT url_key, '-infinity' FROM captures GROUP BY url_key
HAVING count(DISTINCT page_id) > 1 OR bool_or(defect IS NOT NULL OR final_url <> url OR http_status = 451);

COMMENT ON TABLE pages IS 'A distinct version of a URL''s content: of its body text, title, author, date and links.';
COMMENT ON VIEW latest_pages IS 'The page of each URL''s newest sound capture with text, else the best that it has.';
COMMENT ON COLUMN captures.defect IS 'Why it is not sound, as "kind" or "kind: detail"; NULL if it is.';
COMMENT ON COLUMN captures.moved_to IS 'The url_key that it redirects to, if it does.';
COMMENT ON COLUMN captures.failed_requests IS 'What its scripts needed and did not get, a URL on each line; NULL if it needs no scripts.';
COMMENT ON COLUMN pages.details_hash IS 'A hash of its title, author, date and links.';
COMMENT ON COLUMN outcomes.loss IS 'held if the earlier text was kept in place of an unsound capture; lost if the input was due and gave no page.';
COMMENT ON COLUMN urls.why_gone IS 'Why it is gone, such as http 404 or moved.';
COMMENT ON COLUMN urls.moved_to IS 'The url_key that it last redirected to.';
COMMENT ON COLUMN urls.last_answer IS 'page, fault, or deferred if its site was down when its turn came.';
COMMENT ON COLUMN urls.gone IS 'The page has been removed, or has moved to a URL that is stored; urls.why_gone says which.';
COMMENT ON COLUMN latest_pages.gone IS 'The page has been removed, or has moved to a URL that is stored; urls.why_gone says which.';
