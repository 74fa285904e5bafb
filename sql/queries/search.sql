-- The latest pages that hold every word, "phrase" and prefix*, best first. Set `words`.
SELECT url, title, snippet FROM search(:'words');
