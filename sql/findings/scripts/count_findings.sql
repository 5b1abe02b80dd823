SELECT
    CASE
        WHEN num_nonnulls(%(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s::text) = 0
            THEN (
                SELECT count(*) FROM osmq_internal.finding_statuses
                WHERE
                    (%(kinds)s::text[] IS NULL OR kind = any(%(kinds)s::text[]))
                    AND (%(statuses)s::text[] IS NULL OR status = any(%(statuses)s::text[]))
                    AND (%(stage)s::text IS NULL OR stage = %(stage)s)
            )
        ELSE (
            SELECT count(*)
            FROM
                osmq_internal.selected_findings(
                    %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
                )
        )
    END AS total;
