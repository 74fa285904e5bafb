-- What the last run added, changed and removed. Re-extractions are passed over.
SELECT c.change, p.url, p.title, earlier.word_count AS words_before,
    CASE WHEN c.change <> 'removed' THEN p.word_count END AS words
FROM (SELECT max(run_id) AS run_id FROM runs WHERE kind <> 'reextract') last_run,
    changes_since(last_run.run_id - 1) c
JOIN pages p USING (page_id)
LEFT JOIN pages earlier ON earlier.page_id = c.earlier_page_id
ORDER BY c.change, p.url;
