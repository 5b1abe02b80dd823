SELECT trim(n.name) AS name
FROM (SELECT category, count(*) AS report_count FROM osmq_data.reports GROUP BY category) AS c
CROSS JOIN LATERAL regexp_split_to_table(c.category, '[,;]') AS n (name)
WHERE trim(n.name) <> ''
GROUP BY trim(n.name)
ORDER BY sum(c.report_count) DESC, name ASC;
