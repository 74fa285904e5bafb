-- Under the locale C, lower() folds only ASCII. There search takes a collation that knows the other letters.
DO $do$
DECLARE
    folding name := (
        SELECT collname FROM pg_collation WHERE collname IN ('und-x-icu', 'C.utf8', 'C.UTF-8', 'en_US.utf8')
        ORDER BY collname <> 'und-x-icu', collname LIMIT 1
    );
BEGIN
    IF lower('É') = 'é' OR folding IS NULL THEN
        RETURN;
    END IF;
    EXECUTE format($create$
        CREATE OR REPLACE FUNCTION search_form(body text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
            SELECT lower(CASE WHEN body ~ '[\u0300-\u036f\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]'
                THEN normalize(body, NFKC) ELSE body END COLLATE %I) COLLATE "default"
        $$
    $create$, folding);
END $do$;

-- The term for some words in a row. As one of 65,536 hashes it takes far less space, and `search` reads the
-- page to be sure.
CREATE FUNCTION search_phrase_term(words text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '+' || to_hex(hashtext(words) & 65535)
$$;

-- Most pages hold the common words, so words alone would leave most pages to be read for a phrase of them. The index
-- also has each two words in a row; and each three short ones, whose pairs are common too.
CREATE OR REPLACE FUNCTION search_terms(body text) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10000 AS $$
DECLARE
    terms text[] := '{}';
    characters text[];
    words text[];
BEGIN
    body := lower(pagecut.search_form(body));
    IF body ~ ('[' || pagecut.search_unspaced() || ']') THEN
        characters := string_to_array(regexp_replace(body || ' ', '[^' || pagecut.search_unspaced() || ']+', ' ', 'g'), NULL);
        terms := ARRAY(
            SELECT one || next FROM (SELECT unnest(characters) AS one, unnest(characters[2:]) AS next) pairs
            WHERE one <> ' '
        );
    END IF;
    body := regexp_replace(body, '[' || pagecut.search_separators() || pagecut.search_unspaced() || ']+', ' ', 'g');
    words := CAST(CAST(array_remove(string_to_array(body, ' '), '') AS varchar(64)[]) AS text[]);
    terms := terms || words || ARRAY(
        SELECT pagecut.search_phrase_term(one || ' ' || two)
        FROM (SELECT unnest(words) AS one, unnest(words[2:]) AS two) pairs WHERE two IS NOT NULL
    ) || ARRAY(
        SELECT pagecut.search_phrase_term(one || ' ' || two || ' ' || three)
        FROM (SELECT unnest(words) AS one, unnest(words[2:]) AS two, unnest(words[3:]) AS three) triples
        WHERE octet_length(one) <= 4 AND octet_length(two) <= 4 AND octet_length(three) <= 4
    );
    IF pg_column_size(terms) > 1000000 THEN
        terms := ARRAY(SELECT DISTINCT unnest(terms));
        IF octet_length(array_to_string(terms, '')) > 1000000 THEN
            terms := '{*}';
        END IF;
    END IF;
    RETURN array_to_tsvector(terms);
END $$;

CREATE OR REPLACE FUNCTION search_parts(query text) RETURNS TABLE (terms text, pattern text, is_phrase boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT asked.terms,
        CASE WHEN words !~ ('^' || unspaced) THEN '(?:^|' || edge || ')' ELSE '' END
            || array_to_string(regexp_split_to_array(words, ' +'), '[ ' || pagecut.search_separators() || ']+')
            || CASE WHEN NOT is_prefix AND words !~ (unspaced || '$') THEN '(?:$|' || edge || ')' ELSE '' END,
        asked.count > 1 OR words ~ ' ' OR length(words) >= 64 OR words ~ (unspaced || '..')
    FROM (VALUES ('[' || pagecut.search_unspaced() || ']', '[^0-9a-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]'))
        AS classes (unspaced, edge),
        regexp_matches(translate(lower(pagecut.search_form(query)), '“”„', '"""'), '"[^"]*"|[^\s\u3000"]+', 'g') AS part,
        btrim(regexp_replace(part[1], '[' || pagecut.search_separators() || ']+', ' ', 'g')) AS words,
        LATERAL (SELECT part[1] LIKE '%*') AS ending (is_prefix),
        LATERAL (
            SELECT count(*), string_agg(quote_literal(btrim(term)) || CASE
                WHEN term LIKE '_ ' OR is_prefix AND right(words, length(term)) = term THEN ':*' ELSE ''
            END, ' & ') AS terms
            FROM unnest(tsvector_to_array(pagecut.search_terms(words))) AS term
            -- A character that ends one of the pairs adds nothing, and a prefix is costly to look up.
            WHERE (term NOT LIKE '_ ' OR words !~ (unspaced || btrim(term)))
                -- The rest of a prefix is unknown, and so is the hash of its phrase.
                AND NOT (is_prefix AND term LIKE '+%')
        ) asked
    WHERE asked.count > 0
$$;

-- A merge of the pending terms rewrites the list of nearly every hash, so it should be rare.
ALTER INDEX pages_by_term SET (gin_pending_list_limit = 49152);
REINDEX INDEX pages_by_term;
REINDEX INDEX pages_by_title_term;
