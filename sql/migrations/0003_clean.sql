-- The cleaned corpus, and the indexes that let `clean` look only at what changed. No foreign keys: `clean` follows
-- the queue unclean_urls, and re-extraction replaces rows of pages under it.

-- The options that the rows below were made with.
CREATE TABLE clean_options (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    options  jsonb NOT NULL
);

-- The latest page of each URL, as `clean` last saw it.
CREATE TABLE cleaned_pages (
    url_key        uuid PRIMARY KEY,
    page_id        bigint NOT NULL UNIQUE,
    excluded       text,            -- why it is left out, whatever the other pages are
    duplicate_of   bigint,
    similarity     real,            -- NULL for an exact duplicate
    word_count     integer NOT NULL,
    fingerprint    bigint NOT NULL, -- with paragraph_keys: its rows in host_paragraphs
    paragraph_keys bigint[] NOT NULL,
    rank           bigint NOT NULL, -- with bucket_keys: its rows in buckets. Of two duplicates the lower survives
    bucket_keys    bigint[] NOT NULL,
    text           text,            -- these two are NULL where nothing was taken out
    markdown       text
);

-- `key` is a hash of host and paragraph, `fingerprint` of the page's title and text.
CREATE TABLE host_paragraphs (
    key         bigint NOT NULL,
    fingerprint bigint NOT NULL,
    page_id     bigint NOT NULL,
    PRIMARY KEY (key, fingerprint, page_id)
);

-- Paragraphs that are on enough pages to be judged. `sample` is a hash of what the judgement rests on.
CREATE TABLE repeated_paragraphs (
    key            bigint PRIMARY KEY,
    sample         bigint NOT NULL,
    is_boilerplate boolean NOT NULL
);

-- `key` is a hash of a page's whole text, or of one band of its MinHash signature.
CREATE TABLE buckets (
    key     bigint NOT NULL,
    rank    bigint NOT NULL,
    page_id bigint NOT NULL,
    PRIMARY KEY (key, rank, page_id)
);

CREATE VIEW corpus AS
SELECT p.page_id, p.url_key, p.text_hash, p.recipe_id, p.extracted_from, p.url, p.host, p.title, p.author, p.published,
       p.language, p.page_type, c.word_count, p.confidence, p.reader, p.fallback_reason, p.segmenter, p.threshold,
       p.mapped_share, p.used_ocr, p.used_scripts, p.missing_resources, p.block_count, p.body_characters,
       p.all_characters, coalesce(c.text, p.text) AS text, coalesce(c.markdown, p.markdown) AS markdown,
       u.captured_at, u.capture_id, u.gone
FROM cleaned_pages c
JOIN pages p ON p.page_id = c.page_id
JOIN urls u ON u.url_key = c.url_key
WHERE c.excluded IS NULL AND c.duplicate_of IS NULL;

-- Every latest page that is not in `corpus`.
CREATE VIEW left_out AS
SELECT p.page_id, p.url, p.host,
       CASE
           WHEN c.page_id IS NULL THEN 'not yet cleaned'
           WHEN c.excluded IS NOT NULL THEN c.excluded
           WHEN c.similarity IS NULL THEN 'exact duplicate'
           ELSE 'near duplicate'
       END AS reason,
       c.duplicate_of AS matched_page_id,
       matched.url AS matched_url,
       CASE WHEN c.duplicate_of IS NOT NULL THEN coalesce(c.similarity, 1) END AS similarity
FROM latest_pages p
LEFT JOIN cleaned_pages c ON c.page_id = p.page_id
LEFT JOIN pages matched ON matched.page_id = c.duplicate_of
WHERE c.page_id IS NULL OR c.excluded IS NOT NULL OR c.duplicate_of IS NOT NULL;
