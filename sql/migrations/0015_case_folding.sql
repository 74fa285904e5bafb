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
    REINDEX INDEX pages_by_term;
    REINDEX INDEX pages_by_title_term;
END $do$;
