-- Crawls, all the links of a page, and opt-outs that lie outside its HTML.

-- A row for each folder of a site that has been crawled. Roots with the same scope share one.
CREATE TABLE crawls (
    scope_key      uuid PRIMARY KEY,
    origin         text NOT NULL,
    folder         text NOT NULL,
    host           text NOT NULL,
    run_id         bigint NOT NULL,            -- the last to work on it
    pass_began_at  timestamptz,                -- NULL once a run has seen the pass to its end
    pages          integer NOT NULL DEFAULT 0, -- taken in this pass
    past_max_pages integer NOT NULL DEFAULT 0, -- these three count the URLs that the pass left alone
    past_max_depth integer NOT NULL DEFAULT 0,
    past_barren    integer NOT NULL DEFAULT 0
);
CREATE INDEX ON crawls (run_id, host);

-- Every URL that a crawl knows. It waits while it has `due_since`, and is a run's input while it has `taken_by`.
CREATE TABLE frontier (
    scope_key    uuid NOT NULL,
    url_key      uuid NOT NULL,
    url          text NOT NULL,
    host         text NOT NULL,
    depth        integer NOT NULL,               -- links from a root
    barren_chain uuid[] NOT NULL DEFAULT '{}',   -- the pages without new text that lead to it, the nearest last
    is_linked    boolean NOT NULL,               -- else only a sitemap or feed names it
    due_since    timestamptz,
    taken_by     bigint,
    visited_at   timestamptz,
    is_read      boolean NOT NULL DEFAULT false, -- its links have been read
    is_fruitful  boolean NOT NULL DEFAULT false, -- it, or a page that it led to, brought new text
    misses       integer NOT NULL DEFAULT 0,     -- passes since it last gave a page, if it is missing
    PRIMARY KEY (url_key, scope_key)
);
CREATE INDEX ON frontier (scope_key);
CREATE INDEX ON frontier (scope_key, due_since, depth) WHERE due_since IS NOT NULL AND cardinality(barren_chain) < 3;
CREATE INDEX ON frontier USING gin (barren_chain) WITH (fastupdate = off) WHERE cardinality(barren_chain) > 0;

-- A hash of each line of text that a crawl has seen, with its scope.
CREATE TABLE crawled_lines (key bigint PRIMARY KEY);

-- A page has hundreds of links, and a row for each would cost more than its text.
CREATE TABLE page_link_lists (
    page_id bigint PRIMARY KEY,
    targets text[] NOT NULL,
    texts   text[] NOT NULL,
    roles   text[] NOT NULL
);
CREATE VIEW page_links AS
SELECT page_id, CAST(number - 1 AS integer) AS position, target,
       lower(substring(target FROM '://(\[[^]]*\]|[^/?#:]*)')) AS target_host, text, role
FROM page_link_lists, unnest(targets, texts, roles) WITH ORDINALITY AS link (target, text, role, number);

CREATE OR REPLACE FUNCTION delete_page_parts() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    page_ids bigint[] := ARRAY(SELECT page_id FROM deleted);
BEGIN
    DELETE FROM pagecut.blocks WHERE page_id = ANY (page_ids);
    DELETE FROM pagecut.links WHERE page_id = ANY (page_ids);
    DELETE FROM pagecut.page_link_lists WHERE page_id = ANY (page_ids);
    RETURN NULL;
END $$;

CREATE OR REPLACE PROCEDURE grant_analytics(analyst regrole) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA pagecut TO %s', analyst);
    EXECUTE format(
        'GRANT SELECT ON pagecut.runs, pagecut.outcomes, pagecut.run_metrics, pagecut.urls, pagecut.captures,'
        ' pagecut.pages, pagecut.latest_pages, pagecut.blocks, pagecut.links, pagecut.page_links, pagecut.corpus,'
        ' pagecut.left_out TO %s',
        analyst
    );
END $$;

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        -- Whoever may read the body's links may read the others.
        SELECT format('GRANT SELECT ON pagecut.page_links TO %s', grantee::regrole)
        FROM pg_class, aclexplode(relacl)
        WHERE oid = 'pagecut.links'::regclass AND privilege_type = 'SELECT' AND grantee <> 0
        UNION ALL
        SELECT format(
            'COMMENT ON COLUMN pagecut.%I.opt_outs IS %L', relation,
            'Those of noai, noarchive, noindex and tdm-reservation that its meta tags, headers or robots.txt declare.'
        )
        FROM unnest(ARRAY['pages', 'latest_pages', 'corpus']) AS relation
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

COMMENT ON VIEW page_links IS 'A link anywhere on a page: in its body, its menus or its footer.';
COMMENT ON COLUMN page_links.page_id IS 'The page: one version of a URL''s content.';
COMMENT ON COLUMN page_links.position IS 'Its place among the page''s links, from 0.';
COMMENT ON COLUMN page_links.target IS 'The absolute http or https URL that it leads to.';
COMMENT ON COLUMN page_links.target_host IS 'The host of the target, in lower case.';
COMMENT ON COLUMN page_links.text IS 'Its text; empty for a picture.';
COMMENT ON COLUMN page_links.role IS 'The role of the block that it lies in, as in blocks.role.';

ALTER TABLE captures ADD opt_out_signals text;
COMMENT ON COLUMN captures.opt_out_signals IS 'The opt-outs that the fetcher found in its headers and robots.txt, if any.';

-- The default filter now leaves out pages that opt out.
INSERT INTO unclean_urls
SELECT url_key FROM latest_pages WHERE cardinality(opt_outs) > 0 ORDER BY url_key ON CONFLICT DO NOTHING;
