-- How much of each host's text is not body, the hosts with the most pages first.
SELECT host, count(*) AS pages,
    round(1 - sum(body_characters) / nullif(sum(all_characters), 0)::numeric, 3) AS boilerplate_share,
    round(avg(word_count)) AS mean_words, round(avg(block_count)) AS mean_blocks
FROM latest_pages
WHERE NOT gone
GROUP BY host
ORDER BY pages DESC, host;
