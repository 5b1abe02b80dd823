WITH scores AS NOT MATERIALIZED (
    SELECT s.report_id, s.incident_id, s.duplicate_of, s.ask_rank, s.priority
    FROM osmq_data.report_scores AS s
    LEFT JOIN osmq_data.reports AS r USING (report_id)
    WHERE
        (%(deployment)s::text IS NULL OR s.deployment = %(deployment)s)
        AND (%(incident_id)s::bigint IS NULL OR s.incident_id = %(incident_id)s)
        AND (
            NOT %(only_credible)s
            OR osmq_internal.is_credible(s.verdict, s.basis, s.probability, (SELECT osmq.setting('reports.threshold')))
        )
        AND (NOT %(only_urgent)s OR s.priority >= 1)
        AND (NOT %(only_unknown_language)s OR s.basis = 'unknown_language')
        AND (NOT %(ask)s OR s.ask_rank IS NOT NULL)
        AND (cardinality(%(category_patterns)s::text[]) = 0 OR r.category ILIKE any(%(category_patterns)s::text[]))
),

searched AS MATERIALIZED (
    SELECT s.*, m.relevance
    FROM osmq.search_reports(%(terms)s::text[], %(area)s::geometry, %(since)s::timestamptz, %(until)s::timestamptz) AS m
    INNER JOIN scores AS s USING (report_id)
),

-- A group is one row of the result. Priority is at most 2, so one more matching term outweighs it.
matches AS NOT MATERIALIZED (
    SELECT
        m.*,
        CASE WHEN %(by_incident)s THEN m.incident_id ELSE m.report_id END AS group_id,
        CASE
            WHEN %(ask)s THEN -m.ask_rank
            ELSE
                3 * round(m.relevance * cardinality(%(terms)s::text[])) + m.priority::float8
                - 1e-9::float8 * (m.duplicate_of IS NOT NULL)::int
        END AS sort_key
    FROM (
        SELECT s.*, 1::real AS relevance FROM scores AS s
        WHERE NOT %(is_search)s
        UNION ALL
        SELECT * FROM searched
        WHERE %(is_search)s
    ) AS m
),

all_groups AS MATERIALIZED (
    SELECT group_id, max(sort_key) AS sort_key FROM matches
    GROUP BY group_id
),

page_groups AS (
    SELECT group_id FROM all_groups
    ORDER BY sort_key DESC, group_id ASC
    LIMIT %(max_rows)s OFFSET %(skipped_rows)s
),

page AS MATERIALIZED (
    SELECT DISTINCT ON (m.group_id) m.*
    FROM matches AS m
    INNER JOIN page_groups USING (group_id)
    ORDER BY m.group_id ASC, m.sort_key DESC, m.report_id ASC
),

members AS MATERIALIZED (
    SELECT i.incident_id, i.origin_id, coalesce(s.duplicate_of, s.report_id) AS original_id
    FROM osmq_data.report_incidents AS i
    INNER JOIN osmq_data.report_scores AS s USING (report_id)
    WHERE i.incident_id IN (SELECT p.incident_id FROM page AS p)
),

incidents AS (
    SELECT incident_id, count(*) AS report_count, count(DISTINCT origin_id) AS source_count FROM members
    GROUP BY incident_id
),

copies AS (
    SELECT original_id, count(*) - 1 AS duplicate_count FROM members
    GROUP BY original_id
)

SELECT
    c.source_id AS id,
    c.deployment,
    CASE WHEN c.verdict THEN 'credible' WHEN NOT c.verdict THEN 'unreliable' END AS label,
    c.probability,
    c.credible,
    c.basis,
    p.relevance,
    CASE WHEN %(unmasked)s THEN r.unmasked ELSE concat_ws(E'\n', nullif(c.title, ''), nullif(c.description, '')) END AS text,
    CASE WHEN %(unmasked)s THEN r.unmasked_location ELSE c.location END AS location,
    c.category,
    c.reported_at,
    st_y(c.geom) AS latitude,
    st_x(c.geom) AS longitude,
    c.approximate,
    c.reasons,
    d.duplicate_count AS duplicates,
    o.source_id AS duplicate_of,
    c.is_private,
    c.urgency,
    c.priority >= 1 AS urgent,
    c.urgency_reasons,
    c.incident_id,
    i.report_count,
    i.source_count,
    c.report_id,
    (SELECT count(*) FROM all_groups) AS total_count
FROM page AS p
INNER JOIN osmq_internal.scored_reports AS c USING (report_id)
INNER JOIN osmq_data.reports AS r USING (report_id)
INNER JOIN incidents AS i ON p.incident_id = i.incident_id
INNER JOIN copies AS d ON coalesce(p.duplicate_of, p.report_id) = d.original_id
LEFT JOIN osmq_data.reports AS o ON c.duplicate_of = o.report_id
ORDER BY p.sort_key DESC, p.group_id ASC;
