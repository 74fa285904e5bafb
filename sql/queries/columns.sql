-- Every column of the documented relations, with its type and meaning.
SELECT relname AS relation, attname AS name, format_type(atttypid, atttypmod) AS type,
    col_description(c.oid, attnum) AS meaning
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'pages'::regclass)
    AND obj_description(c.oid, 'pg_class') IS NOT NULL
    AND attnum > 0 AND NOT attisdropped
ORDER BY relname, attnum;
