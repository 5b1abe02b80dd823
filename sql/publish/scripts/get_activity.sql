-- Reviewers hold an advisory lock with a 64-bit key, whereas the key of the writers' lock has 32 bits (classid 0).
SELECT
    (SELECT coalesce(max(review_id), 0) FROM osmq.reviews) AS last_review_id,
    md5(concat(
        (SELECT max(run_id) FROM osmq_data.runs),
        (SELECT string_agg(revision::text, '' ORDER BY input) FROM osmq_data.revisions WHERE input !~ '(labels|reviews)$')
    )) AS revision,
    exists(
        SELECT FROM pg_locks AS l
        INNER JOIN pg_database AS d ON d.oid = l.database
        WHERE l.locktype = 'advisory' AND l.classid = 0 AND l.granted AND d.datname = current_database()
    ) AS is_writing;
