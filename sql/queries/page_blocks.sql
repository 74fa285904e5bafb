-- The blocks of a URL's latest page, and why each was kept or dropped. Set `url`.
SELECT position, role, body_text <> '' AS in_body, round(score::numeric, 2) AS score, reason, left(text, 120) AS text
FROM urls JOIN blocks USING (page_id)
WHERE url_key = (SELECT url_key FROM captures WHERE url = :'url' LIMIT 1)
ORDER BY position;
