-- More of what a page says of itself. All are NULL for a page that was stored earlier, until it is extracted again.

ALTER TABLE pages ADD description text, ADD canonical_url text, ADD site_name text, ADD tags text[], ADD license text,
    ADD modified date, ADD opt_outs text[], ADD headings jsonb;

-- Replacing a view keeps its grants, but allows new columns only at its end.
CREATE OR REPLACE VIEW latest_pages AS
SELECT p.page_id, p.url_key, p.text_hash, p.recipe_id, p.extracted_from, p.url, p.host, p.title, p.author, p.published,
       p.language, p.page_type, p.word_count, p.confidence, p.reader, p.fallback_reason, p.segmenter, p.threshold,
       p.mapped_share, p.used_ocr, p.used_scripts, p.missing_resources, p.block_count, p.body_characters,
       p.all_characters, p.text, p.markdown,
       u.captured_at, u.capture_id, u.gone,
       p.description, p.canonical_url, p.site_name, p.tags, p.license, p.modified, p.opt_outs
FROM urls u
JOIN pages p USING (page_id);

CREATE OR REPLACE VIEW corpus AS
SELECT p.page_id, p.url_key, p.text_hash, p.recipe_id, p.extracted_from, p.url, p.host, p.title, p.author, p.published,
       p.language, p.page_type, c.word_count, p.confidence, p.reader, p.fallback_reason, p.segmenter, p.threshold,
       p.mapped_share, p.used_ocr, p.used_scripts, p.missing_resources, p.block_count, p.body_characters,
       p.all_characters, coalesce(c.text, p.text) AS text, coalesce(c.markdown, p.markdown) AS markdown,
       u.captured_at, u.capture_id, u.gone,
       p.description, p.canonical_url, p.site_name, p.tags, p.license, p.modified, p.opt_outs
FROM cleaned_pages c
JOIN pages p ON p.page_id = c.page_id
JOIN urls u ON u.url_key = c.url_key
WHERE c.excluded IS NULL AND c.duplicate_of IS NULL;

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN pagecut.%I.%I IS %L', relation, name, meaning)
        FROM unnest(ARRAY['pages', 'latest_pages', 'corpus']) AS relation, (VALUES
            ('description', 'The page''s own summary; NULL if it states none.'),
            ('canonical_url', 'The absolute URL in its rel=canonical, or else in og:url; NULL if it states none.'),
            ('site_name', 'The name of its site; NULL if it states none.'),
            ('tags', 'Its tags or keywords, in its own order; empty if it states none.'),
            ('license', 'The URL of its licence, or else the licence''s name; NULL if it states none.'),
            ('modified', 'The date of last change that it stated when this version was first captured; NULL if none.'),
            ('opt_outs', 'Those of noai, noarchive, noindex and tdm-reservation that its meta tags declare.')
        ) AS meanings (name, meaning)
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

COMMENT ON TABLE pages IS 'A distinct version of a URL''s content: of its body text, title, author, date, links, canonical URL, licence and opt-outs.';
COMMENT ON COLUMN pages.details_hash IS 'A hash of its title, author, date, links, canonical URL, licence and opt-outs.';
COMMENT ON COLUMN pages.headings IS 'The headings of its Markdown, as a list of objects with level, text and anchor.';
