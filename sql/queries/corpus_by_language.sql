-- The size of the cleaned corpus, by language and type of page.
SELECT language, page_type, count(*) AS documents, sum(word_count) AS words,
    round(avg(confidence)::numeric, 3) AS estimated_f1
FROM corpus
GROUP BY language, page_type
ORDER BY documents DESC, language, page_type;
