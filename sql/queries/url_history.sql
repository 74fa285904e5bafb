-- Each capture of a URL, oldest first, and whether its text differs from the last. Set `url`.
SELECT c.captured_at, c.run_id, c.http_status, c.page_id, p.title, p.word_count,
    c.has_text AND c.page_id IS DISTINCT FROM lag(c.page_id) OVER (PARTITION BY c.has_text ORDER BY c.captured_at)
        AS new_text,
    c.file, c.record_offset
FROM captures c
LEFT JOIN pages p USING (page_id)
WHERE c.url_key = (SELECT url_key FROM captures WHERE url = :'url' LIMIT 1)
ORDER BY c.captured_at;
