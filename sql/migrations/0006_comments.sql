-- What the documented relations and their columns mean. `pagecut sql columns` prints it.

COMMENT ON TABLE runs IS 'A run of the pipeline, from the command line or a DAG.';
COMMENT ON VIEW outcomes IS 'What became of one input in one run.';
COMMENT ON TABLE run_metrics IS 'A figure of a run, or of one host in it.';
COMMENT ON TABLE urls IS 'A URL that was ever tried, and its latest page.';
COMMENT ON TABLE captures IS 'One observation of a URL, revisits and 304s included.';
COMMENT ON TABLE pages IS 'A distinct version of a URL''s content; captures with the same body text share one.';
COMMENT ON VIEW latest_pages IS 'The page of each URL''s newest capture with text, else of its newest.';
COMMENT ON TABLE blocks IS 'A block of a page, body or boilerplate. Every text node lies in exactly one.';
COMMENT ON TABLE links IS 'A link inside a page''s body.';
COMMENT ON VIEW corpus IS 'A cleaned, distinct document: a latest page without its site''s repeated paragraphs.';
COMMENT ON VIEW left_out IS 'A latest page that is not in corpus, and why.';

-- A column means the same in every documented relation, unless it is listed for one by name.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN pagecut.%I.%I IS %L', relname, attname, meaning)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN (VALUES
            ('run_id', 'The run. Later runs have higher ids.'),
            ('page_id', 'The page: one version of a URL''s content.'),
            ('capture_id', 'The capture, if there is one.'),
            ('url', 'The URL as the input gave it, without credentials.'),
            ('url_key', 'A hash of the URL''s normal form, shared by all its spellings.'),
            ('host', 'The URL''s host, in lower-case ASCII and without a port; empty for a local file.'),
            ('recipe_id', 'The version, model and options that it was extracted with.'),
            ('captured_at', 'When the URL was fetched, by pagecut or by the archive''s crawler.'),
            ('gone', 'The URL has since answered 410, or 404 twice in a row.'),
            ('attempted_at', 'When pagecut last tried to fetch it.'),

            ('dag_run', 'The Airflow DAG run; NULL from the command line.'),
            ('kind', 'run, nightly, backfill or reextract.'),
            ('started_at', 'When it started.'),
            ('finished_at', 'When it finished; NULL until then.'),
            ('state', 'running, success, failed (a task or the quality gate) or interrupted.'),
            ('error', 'What stopped it; NULL if it ran to its end.'),
            ('sources', 'Its sources as given, without credentials.'),
            ('settings', 'All its options.'),

            ('source', 'The list, sitemap, feed or file that the input came from.'),
            ('status', 'stored, unchanged, empty, skipped or failed.'),
            ('outcomes.reason', 'Why it is empty, skipped or failed, as "kind" or "kind: detail".'),

            ('run_metrics.host', 'The host; NULL for the whole run.'),
            ('name', 'The metric, such as estimated_f1 or status.failed.'),
            ('value', 'Its value. A host''s counts that are zero have no row.'),

            ('captures.run_id', 'The first run to load it.'),
            ('captures.page_id', 'Its page; NULL if it gave none, as with a 404.'),
            ('http_status', 'The HTTP status.'),
            ('final_url', 'The URL after redirects.'),
            ('file', 'The archive or saved page that holds its record; NULL if none was written.'),
            ('record_offset', 'Where its record starts in that file, in bytes.'),
            ('record_id', 'Its WARC-Record-ID, where it has one.'),
            ('has_text', 'Its page has a body.'),
            ('fell_back', 'The browser failed on it and it was read from markup; a later run tries again.'),
            ('etag', 'The ETag header, for conditional requests.'),
            ('last_modified', 'The Last-Modified header, for conditional requests.'),
            ('payload_digest', 'A digest of the response''s body.'),
            ('markup_digest', 'A digest of its HTML without scripts, comments and per-request tokens.'),
            ('layout_file', 'The file in the store that holds its layout; NULL once pruned.'),
            ('layout_key', 'Its layout''s key in that file.'),

            ('text_hash', 'A hash of the body text as extracted.'),
            ('extracted_from', 'The time of the capture that its metadata and blocks come from.'),
            ('title', 'The title; NULL if the page states none.'),
            ('author', 'The author; NULL if the page states none.'),
            ('published', 'The date of publication; NULL if the page states none.'),
            ('language', 'The language, as an ISO 639-1 code where there is one.'),
            ('page_type', 'The kind of page, such as article, forum or product.'),
            ('text', 'The body as plain text, with a blank line between paragraphs.'),
            ('markdown', 'The body as Markdown.'),
            ('word_count', 'Words in text. Each Han or kana character is one.'),
            ('confidence', 'An estimate of the body''s word F1, from 0 to 1.'),
            ('reader', 'browser or markup: the one that was really used.'),
            ('fallback_reason', 'Why the reader or segmenter that was asked for was not used.'),
            ('segmenter', 'gaps, pixels or structure: the one that was really used.'),
            ('threshold', 'The gap that parts blocks, in pixels, where one was used.'),
            ('mapped_share', 'Under pixels, the share of its visible characters that were found in its picture.'),
            ('used_ocr', 'Tesseract read some of it.'),
            ('used_scripts', 'It was rendered with its scripts running.'),
            ('missing_resources', 'Resources that it asked for and the capture lacks.'),
            ('block_count', 'Its rows in blocks.'),
            ('body_characters', 'Characters in its blocks'' body_text.'),
            ('all_characters', 'Characters in its blocks'' text, hidden ones included.'),
            ('corpus.text', 'The body as plain text, without the paragraphs that its host repeats.'),
            ('corpus.markdown', 'The body as Markdown, without the paragraphs that its host repeats.'),

            ('position', 'Its place in the page, in document order and from 0.'),
            ('x', 'The left edge, in CSS pixels. The box is NULL for a hidden block and under the markup reader.'),
            ('y', 'The top edge, in CSS pixels.'),
            ('width', 'The width, in CSS pixels.'),
            ('height', 'The height, in CSS pixels.'),
            ('hidden', 'The page does not show it.'),
            ('role', 'What it is there for: body, title, navigation, advert, comments and so on.'),
            ('score', 'How likely it is to be body, from 0 to 1.'),
            ('blocks.reason', 'Why it was kept or dropped.'),
            ('blocks.text', 'All its text.'),
            ('body_text', 'The part of its text that is in the body; empty if none.'),
            ('link_ratio', 'The share of its text that lies in links.'),
            ('xpath', 'The innermost element that holds all its text.'),
            ('ocr_text', 'What Tesseract read in its box, under pixels.'),
            ('ocr_confidence', 'Tesseract''s confidence, where the text itself comes from OCR.'),

            ('target', 'The absolute URL that it leads to.'),
            ('target_host', 'That URL''s host.'),
            ('links.text', 'The link''s text.'),

            ('left_out.reason', 'Such as exact duplicate, near duplicate, gone, empty or too short.'),
            ('matched_page_id', 'For a duplicate, the page that it matched.'),
            ('matched_url', 'That page''s URL.'),
            ('similarity', 'How alike the two are, from 0 to 1.')
        ) AS meanings (name, meaning) ON name IN (attname, relname || '.' || attname)
        WHERE relnamespace = 'pagecut'::regnamespace AND obj_description(c.oid, 'pg_class') IS NOT NULL
        ORDER BY name LIKE '%.%'
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
