-- Takes a run's files from the temporary table found_archives. Those that are new or changed are shared among parts of
-- about equal cost, one for each index task.
ANALYZE found_archives;

INSERT INTO archives AS a (identity, location, member, kind, stamp, size)
SELECT identity, location, member, kind, stamp, size FROM found_archives f
WHERE NOT EXISTS (SELECT FROM archives WHERE (identity, stamp, kind) = (f.identity, f.stamp, f.kind))
ORDER BY location, member
ON CONFLICT (identity) DO UPDATE
SET stamp = excluded.stamp, size = excluded.size, kind = excluded.kind, indexed = false
WHERE (a.stamp, a.kind) <> (excluded.stamp, excluded.kind);

WITH costed AS (
    SELECT archive_id, indexed, CASE WHEN indexed THEN 0 ELSE a.size + :file_cost END AS cost
    FROM archives a JOIN found_archives USING (identity)
), whole AS (
    SELECT sum(cost) AS cost, least(:most, greatest(:least, ceil(sum(cost) / :part_bytes))) AS parts FROM costed
)
INSERT INTO run_archives (run_id, archive_id, part)
SELECT :run_id, archive_id, CASE WHEN NOT indexed THEN
    floor((sum(c.cost) OVER (ORDER BY archive_id) - c.cost / 2.0) * parts / whole.cost) END
FROM costed c, whole
