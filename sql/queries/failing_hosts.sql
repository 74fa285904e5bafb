-- Where the last seven runs got no text, and why: the 100 commonest pairs of host and reason.
SELECT host, status, split_part(reason, ':', 1) AS reason, count(*) AS inputs,
    count(DISTINCT run_id) AS runs, max(run_id) AS last_run, min(url) AS example
FROM outcomes
WHERE run_id IN (SELECT run_id FROM runs ORDER BY run_id DESC LIMIT 7) AND status IN ('failed', 'empty')
GROUP BY 1, 2, 3
ORDER BY inputs DESC, 1, 2, 3
LIMIT 100;
