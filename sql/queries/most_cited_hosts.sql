-- The 100 hosts that the bodies of the most other hosts link to.
SELECT target_host AS host, count(*) AS citing_hosts, sum(links) AS links
FROM (
    SELECT l.target_host, u.host, count(*) AS links
    FROM urls u JOIN links l USING (page_id)
    WHERE NOT u.gone AND l.target_host <> u.host
    GROUP BY l.target_host, u.host
) pairs
GROUP BY target_host
ORDER BY citing_hosts DESC, links DESC, host
LIMIT 100;
