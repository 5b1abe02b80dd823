-- Merges the staged file into a deployment. A row gets its id in the file unless a different report has that id;
-- it then gets ID~DIGEST. Without an id it gets the digest of its content, which does not depend on the row order.
CREATE TEMPORARY TABLE incoming_ids AS
WITH distinct_rows AS (
    SELECT min(seq) AS seq, count(*) - 1 AS repeat_count, bool_and(is_published) AS is_published
    FROM pg_temp.new_report_rows
    GROUP BY file_id, digest
),

candidates AS (
    SELECT
        d.*, n.file_id,
        concat_ws('~', nullif(n.file_id, ''), n.digest) AS long_id,
        l.report_id IS NOT NULL AS is_long_id_stored,
        r.report_id IS NOT NULL AS is_file_id_stored,
        r.unmasked = n.unmasked AS has_same_text,
        CASE
            WHEN n.file_id = '' OR l.report_id IS NOT NULL THEN FALSE
            WHEN r.report_id IS NULL THEN TRUE
            WHEN (SELECT p.site FROM osmq_data.report_deployments AS p WHERE p.deployment = %(deployment)s) = %(site)s THEN TRUE
            ELSE osmq_internal.is_same_report(
                r, n.unmasked, n.reported_s, st_point(n.longitude, n.latitude, 4326), %(is_ushahidi)s
            )
        END AS can_use_file_id
    FROM distinct_rows AS d
    INNER JOIN pg_temp.new_report_rows AS n USING (seq)
    LEFT JOIN osmq_data.reports AS r ON r.report_id = osmq.stable_id(%(deployment)s || ':' || n.file_id)
    LEFT JOIN osmq_data.reports AS l
        ON l.report_id = osmq.stable_id(%(deployment)s || ':' || concat_ws('~', nullif(n.file_id, ''), n.digest))
),

assignments AS (
    SELECT
        *,
        can_use_file_id AND row_number() OVER (
            PARTITION BY file_id COLLATE "C" ORDER BY can_use_file_id DESC, has_same_text DESC, seq ASC
        ) = 1 AS uses_file_id
    FROM candidates
)

-- A listing's own ID~DIGEST, used as an id in a file, could otherwise be assigned twice.
SELECT DISTINCT ON (source_id)
    CASE WHEN uses_file_id THEN file_id ELSE long_id END COLLATE "C" AS source_id,
    seq, repeat_count, is_published,
    NOT CASE WHEN uses_file_id THEN is_file_id_stored ELSE is_long_id_stored END AS is_new,
    file_id <> '' AND NOT uses_file_id AS is_renamed
FROM assignments
ORDER BY source_id, seq;

ANALYZE pg_temp.incoming_ids;

INSERT INTO osmq_data.report_deployments AS d (deployment, site) VALUES (%(deployment)s, %(site)s)
ON CONFLICT (deployment) DO UPDATE SET site = coalesce(d.site, excluded.site);

CREATE TEMPORARY TABLE written_ids AS
WITH written AS (
    INSERT INTO osmq_data.reports AS r (
        report_id, deployment, source_id, title, description, location, category, unmasked, unmasked_location,
        reported_at, gave_contact, file_verdict, is_published, geom
    )
    SELECT
        osmq.stable_id(%(deployment)s || ':' || i.source_id) AS report_id, %(deployment)s, i.source_id,
        n.title, n.description, n.location, n.category, n.unmasked, n.unmasked_location,
        to_timestamp(n.reported_s) AS reported_at, n.gave_contact,
        coalesce(n.file_verdict, CASE WHEN NOT %(replaces_labels)s THEN s.file_verdict END) AS file_verdict,
        coalesce(i.is_published, s.is_published, TRUE) AS is_published,
        st_point(n.longitude, n.latitude, 4326) AS geom
    FROM pg_temp.incoming_ids AS i
    INNER JOIN pg_temp.new_report_rows AS n USING (seq)
    LEFT JOIN osmq_data.reports AS s ON s.report_id = osmq.stable_id(%(deployment)s || ':' || i.source_id)
    ON CONFLICT (report_id) DO UPDATE
        SET
            title = excluded.title, description = excluded.description, location = excluded.location,
            category = excluded.category, unmasked = excluded.unmasked, unmasked_location = excluded.unmasked_location,
            reported_at = excluded.reported_at, gave_contact = excluded.gave_contact, geom = excluded.geom,
            file_verdict = excluded.file_verdict, is_published = excluded.is_published
        WHERE (
            r.title, r.description, r.location, r.category, r.unmasked, r.unmasked_location, r.reported_at,
            r.gave_contact, st_asbinary(r.geom), r.file_verdict, r.is_published
        ) IS DISTINCT FROM (
            excluded.title, excluded.description, excluded.location, excluded.category, excluded.unmasked,
            excluded.unmasked_location, excluded.reported_at, excluded.gave_contact, st_asbinary(excluded.geom),
            excluded.file_verdict, excluded.is_published
        )
    RETURNING r.report_id, r.is_published
)

SELECT * FROM written;

ANALYZE pg_temp.written_ids;

INSERT INTO osmq_data.report_changes (report_id, kind) SELECT report_id, 'report' AS kind FROM pg_temp.written_ids;

-- The script reports_index_text inserts these rows again.
DELETE FROM osmq_data.report_lexemes AS l USING pg_temp.written_ids AS w WHERE l.report_id = w.report_id;
DELETE FROM osmq_data.report_lower_texts AS t USING pg_temp.written_ids AS w WHERE t.report_id = w.report_id;

-- The findings of a post that is no longer published become private at once, closed ones too.
WITH hidden AS (
    UPDATE osmq_data.findings AS f SET is_private = TRUE
    FROM pg_temp.written_ids AS w
    WHERE f.stage = 'reports' AND (f.evidence ->> 'report_id')::bigint = w.report_id AND NOT w.is_published
    RETURNING f.finding_id
)

UPDATE osmq_data.reviews AS r SET is_private = TRUE
FROM hidden AS h
WHERE r.finding_id = h.finding_id;

SELECT
    count(*) AS report_count,
    count(*) FILTER (WHERE is_new) AS new_count,
    (SELECT count(*) FROM pg_temp.written_ids) - count(*) FILTER (WHERE is_new) AS changed_count,
    sum(repeat_count)::bigint AS repeat_count,
    count(*) FILTER (WHERE is_renamed) AS renamed_count
FROM pg_temp.incoming_ids;
