-- The 100 pages with the most duplicates, each with three of them.
SELECT matched_url AS url, count(*) AS duplicates, count(DISTINCT host) AS hosts,
    round(min(similarity)::numeric, 2) AS least_similarity,
    array_to_string((array_agg(url ORDER BY url))[:3], ' ') AS examples
FROM left_out
WHERE matched_page_id IS NOT NULL
GROUP BY matched_page_id, matched_url
ORDER BY duplicates DESC, url
LIMIT 100;
