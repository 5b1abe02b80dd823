-- The Overview's charts. Centuries are in chronological order, and the other groups by descending count.
SELECT grouping, value, streets, share
FROM osmq.honoured
WHERE grouping <> 'occupation'
ORDER BY
    grouping ASC, value = 'unknown' ASC, value = 'other' ASC,
    CASE WHEN grouping = 'century' THEN nullif(value, 'unknown')::integer ELSE -streets END ASC, value ASC;
