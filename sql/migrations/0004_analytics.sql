-- What quality keeps of a run, and what analysts use: lookups by URL, changes, and a read-only role.

-- Pages worth a look. It names inputs rather than URLs, so that `pagecut forget` has nothing to remove here.
CREATE TABLE run_examples (
    run_id       bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind         text NOT NULL CHECK (kind IN ('unsure', 'collapsed', 'jumped', 'failing')),
    position     bigint NOT NULL,
    words_before integer,
    words        integer,
    PRIMARY KEY (run_id, kind, position)
);

-- A host's last few runs, however many runs there are.
CREATE INDEX ON run_metrics (host, run_id) WHERE name = 'extracted';

-- Lookups by URL. Unlike a btree, SP-GiST takes values of any length.
CREATE INDEX ON captures USING spgist (url);
CREATE INDEX ON inputs USING spgist (url);

-- A re-extraction rewrites captures in place, and so moves `was` and `latest` alike. The same HTML fetched again and
-- read by another recipe are a re-extraction too.
CREATE FUNCTION changes_since(last_run bigint)
RETURNS TABLE (change text, page_id bigint, earlier_page_id bigint, capture_id bigint) LANGUAGE sql STABLE AS $$
    SELECT * FROM (
        SELECT CASE
            WHEN NOT coalesce(was.has_text AND NOT s.gone, false) THEN
                CASE WHEN latest.has_text AND NOT u.gone THEN 'added' END
            WHEN u.gone THEN 'removed'
            WHEN was.recipe_id <> latest.recipe_id AND NOT (was.used_scripts AND latest.used_scripts)
                AND (was.payload_digest = latest.payload_digest OR was.markup_digest = latest.markup_digest) THEN NULL
            WHEN was.page_id <> latest.page_id THEN 'changed'
        END AS change, u.page_id, was.page_id, u.capture_id
        FROM pagecut.urls u
        JOIN pagecut.captures latest USING (capture_id)
        LEFT JOIN pagecut.url_state(u.url_key, 'infinity', last_run) s ON true
        LEFT JOIN pagecut.captures was ON was.capture_id = s.capture_id
        WHERE u.url_key IN (SELECT url_key FROM pagecut.captures WHERE run_id > last_run)
    ) judged
    WHERE change IS NOT NULL
$$;
COMMENT ON FUNCTION changes_since IS 'The URLs whose text was added, changed or removed by runs after this one.';

CREATE PROCEDURE grant_analytics(analyst regrole) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA pagecut TO %s', analyst);
    EXECUTE format(
        'GRANT SELECT ON pagecut.runs, pagecut.outcomes, pagecut.run_metrics, pagecut.urls, pagecut.captures,'
        ' pagecut.pages, pagecut.latest_pages, pagecut.blocks, pagecut.links, pagecut.corpus, pagecut.left_out TO %s',
        analyst
    );
END $$;
COMMENT ON PROCEDURE grant_analytics IS 'Lets a role read the documented relations.';

-- Roles belong to the cluster: another database may be making this one right now, and our user may not be allowed to.
DO $$
BEGIN
    BEGIN
        CREATE ROLE pagecut_analyst NOLOGIN;
    EXCEPTION WHEN duplicate_object OR unique_violation OR insufficient_privilege THEN
    END;
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'pagecut_analyst') THEN
        CALL pagecut.grant_analytics(to_regrole('pagecut_analyst'));
    END IF;
END $$;
