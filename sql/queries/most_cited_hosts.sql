-- The 100 hosts that the bodies of the most other hosts link to. Bytes sort faster than a locale's letters.
SELECT l.target_host COLLATE "C" AS host, count(DISTINCT u.host COLLATE "C") AS citing_hosts, count(*) AS links
FROM urls u JOIN links l USING (page_id)
WHERE NOT u.gone AND l.target_host <> u.host
GROUP BY 1
ORDER BY citing_hosts DESC, links DESC, 1
LIMIT 100;
