SELECT * FROM osmq.reviews
WHERE review_id > %(after)s
ORDER BY review_id
LIMIT %(max_rows)s;
