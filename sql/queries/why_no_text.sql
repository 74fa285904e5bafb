-- Why a URL has no text, or is not in the corpus: what each run made of it, newest first. Set `url`.
-- No rows means that no run was given the URL in this spelling.
SELECT o.run_id, r.started_at, o.status, o.reason, c.http_status, c.final_url,
    p.word_count AS words_now, l.reason AS left_out_now, l.matched_url
FROM outcomes o
JOIN runs r USING (run_id)
LEFT JOIN captures c USING (capture_id)
LEFT JOIN latest_pages p ON p.url_key = (SELECT url_key FROM captures WHERE url = :'url' LIMIT 1)
LEFT JOIN LATERAL (SELECT * FROM left_out WHERE page_id = p.page_id LIMIT 1) l ON true
WHERE o.url = :'url'
ORDER BY o.run_id DESC, c.captured_at DESC;
