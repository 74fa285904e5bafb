-- The last 30 runs and their main figures.
SELECT run_id, kind, date_trunc('second', started_at) AS started_at, state,
    max(value) FILTER (WHERE name = 'inputs') AS inputs,
    max(value) FILTER (WHERE name = 'status.stored') AS stored,
    max(value) FILTER (WHERE name = 'status.failed') AS failed,
    round(max(value::numeric) FILTER (WHERE name = 'estimated_f1'), 3) AS estimated_f1,
    max(value) FILTER (WHERE name = 'drifted_hosts') AS drifted_hosts,
    round(max(value::numeric) FILTER (WHERE name = 'pages_per_second'), 1) AS pages_per_second
FROM (SELECT * FROM runs ORDER BY run_id DESC LIMIT 30) r
LEFT JOIN LATERAL (SELECT name, value FROM run_metrics WHERE run_id = r.run_id AND host IS NULL) m ON true
GROUP BY run_id, kind, started_at, state
ORDER BY run_id DESC;
