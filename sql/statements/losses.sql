-- Marks the inputs that were due and gave no page. `judge` has marked those that were held.
WITH judged AS (
    SELECT position, loss AS marked, CASE
        WHEN status IN ('stored', 'unchanged') THEN NULL
        WHEN loss = 'held' THEN loss
        -- A page that left its listing is expected to be gone.
        WHEN occasion = 'dropped' AND reason ~ '^(http (404|410|451)|soft 404|redirect home)' THEN NULL
        -- So is one that a crawl missed last time. And sites have broken links, and links to what they bar.
        WHEN occasion IN ('found', 'missing')
            AND reason ~ '^(http (40[0-5]|410|451)|soft 404|redirect home|robots\.txt: dis|login wall|diverted)' THEN NULL
        WHEN status = 'failed' THEN 'lost'
        WHEN status = 'empty' THEN CASE WHEN reason NOT LIKE 'no text%' AND NOT :is_reextraction THEN 'lost' END
        WHEN reason LIKE 'not HTML%' THEN (
            SELECT 'held' FROM urls WHERE url_key = inputs.url_key AND page_id IS NOT NULL AND NOT gone
        )
        WHEN reason ~ '^(site unavailable|robots\.txt|http (429|5))' THEN 'lost'
    END AS loss
    FROM inputs WHERE run_id = :run_id
)
UPDATE inputs i SET loss = judged.loss FROM judged
WHERE i.run_id = :run_id AND i.position = judged.position AND judged.loss IS DISTINCT FROM marked
