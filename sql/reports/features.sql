-- needs: places, labels

-- Returns the features of the reports with the `ids`, or of all if that is NULL.
CREATE FUNCTION osmq_internal.compute_report_features(ids bigint[]) RETURNS SETOF osmq_data.report_features
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    -- The text is read in one parallel scan, so that no join below copies it.
    WITH text_features AS MATERIALIZED (
        SELECT
            r.report_id, r.deployment, r.geom, g.similar_group, r.is_published IS TRUE AS is_published,
            r.gave_contact OR r.title || r.description LIKE any(ARRAY['%[PHONE]%', '%[EMAIL]%']) AS has_callback,
            r.title || ' ' || r.description ~ '(^|\s)[0-9]' AS has_number,
            r.title || r.description LIKE any(ARRAY['%http%', '%www.%', '%[URL]%']) AS has_link,
            st_asbinary(r.geom) AS point_key,
            osmq.fold(g.similar_group) AS fold
        FROM osmq_data.reports AS r
        INNER JOIN osmq_data.report_groups AS g USING (report_id)
        WHERE ids IS NULL OR r.report_id = any(ids)
    ),

    -- The other reports at the points of the `ids`. A sample suffices to count five different ones.
    colocated_reports AS (
        SELECT c.report_id, p.deployment, p.point_key, c.similar_group
        FROM (SELECT DISTINCT deployment, point_key, geom FROM text_features) AS p
        CROSS JOIN LATERAL osmq_internal.list_colocated_reports(p.deployment, p.geom) AS c
        WHERE ids IS NOT NULL
    ),

    -- Typically the form's initial map centre, or the geocoded centre of a district.
    default_points AS MATERIALIZED (
        SELECT unnest(array_agg(report_id)) AS report_id
        FROM (
            SELECT report_id, deployment, point_key, similar_group FROM text_features
            UNION ALL
            SELECT * FROM colocated_reports
            WHERE report_id <> all(ids)
        ) AS located_reports
        WHERE point_key IS NOT NULL
        GROUP BY point_key, deployment
        HAVING count(DISTINCT similar_group) >= 5
    ),

    repeated_texts AS MATERIALIZED (
        SELECT text_hash FROM osmq_data.report_texts
        WHERE ids IS NULL OR text_hash = any(array(
            SELECT t.text_hash FROM osmq_data.report_texts AS t
            WHERE t.report_id = any(ids)
        ))
        GROUP BY text_hash
        HAVING count(*) > 1
    ),

    -- Duplicates have the same text and the same place. The original of a published report is published too.
    originals AS MATERIALIZED (
        SELECT
            r.report_id,
            first_value(r.report_id) OVER (
                PARTITION BY t.text_hash, r.deployment, lower(r.unmasked_location), st_geohash(r.geom, 8)
                ORDER BY r.is_published IS NOT TRUE, r.reported_at, length(r.source_id), r.source_id
            ) AS original
        FROM osmq_data.reports AS r
        INNER JOIN osmq_data.report_texts AS t USING (report_id)
        INNER JOIN repeated_texts USING (text_hash)
    )

    SELECT
        r.report_id, r.has_callback, r.has_number, r.has_link, a.place_agrees,
        d.report_id IS NOT NULL AS default_point,
        p.name AS placed_by,
        nullif(o.original, r.report_id) AS duplicate_of,
        r.similar_group,
        r.fold,
        coalesce(r.geom, p.geom)::GEOMETRY (POINT, 4326) AS geom,
        r.is_published
    FROM text_features AS r
    LEFT JOIN originals AS o USING (report_id)
    LEFT JOIN osmq_internal.check_report_places(ids) AS a USING (report_id)
    LEFT JOIN osmq_internal.geocode_reports(ids) AS p USING (report_id)
    LEFT JOIN default_points AS d USING (report_id);
END;

-- This filter is evaluated in the table scan, before any condition that a reader adds. It reflects the last refresh, so
-- public views also filter the table reports, which reflects the last load.
CREATE VIEW osmq_internal.visible_report_features AS
SELECT * FROM osmq_data.report_features
WHERE is_published OR (SELECT osmq_internal.can_read_private_data());

CREATE OR REPLACE VIEW osmq.report_features AS
SELECT
    f.report_id, f.has_callback, f.has_number, f.has_link, f.place_agrees, f.default_point, f.placed_by,
    f.duplicate_of, f.similar_group, f.fold, f.geom
FROM osmq_internal.visible_report_features AS f
WHERE (SELECT osmq_internal.can_read_private_data()) OR EXISTS (
    SELECT 1 FROM osmq_data.reports AS r
    WHERE r.report_id = f.report_id AND r.is_published
);

CALL osmq_internal.comment_on_view(
    'osmq.report_features', 'The non-text features of each crowd report. Unpublished posts are visible only to the owner.',
    'report_id', 'The report.',
    'has_callback', 'It came with a phone number or an e-mail address, in the text or in a column.',
    'has_number', 'Its text gives a figure.',
    'has_link', 'Its text has a link.',
    'place_agrees', 'Whether a place or road that it names lies at its point; NULL without a point or a known name.',
    'default_point', 'Five or more different reports share its exact point.',
    'placed_by', 'The name by which it was placed, if it came without coordinates.',
    'duplicate_of', 'The first report with the same words and place.',
    'similar_group', 'Shared by reports with nearly the same words, wherever they are.',
    'fold', 'The cross-validation fold of that group.',
    'geom', 'Its point, given or looked up.'
);
CALL osmq_internal.grant_analyst_select('osmq.report_features');

-- The model's input, apart from the text. label is 1 for credible and 0 for unreliable.
CREATE VIEW osmq_internal.report_inputs AS
SELECT
    r.report_id, r.verdict::int::float8 AS label,
    date_part('epoch', r.reported_at) AS reported_s,
    st_x(f.geom) AS longitude, st_y(f.geom) AS latitude,
    r.gave_contact, f.has_callback, f.has_number, f.has_link, f.place_agrees, f.default_point,
    f.similar_group, f.fold
FROM osmq_internal.report_verdicts AS r
INNER JOIN osmq_data.report_features AS f USING (report_id);

-- The input of incident detection, with the incident of each report that already has one.
CREATE VIEW osmq_internal.report_incident_inputs AS
SELECT
    r.report_id, i.first_report_id::float8 AS first_report_id, i.origin_id::float8 AS origin_id,
    r.title, left(r.description, 1000) AS description, r.location,
    date_part('epoch', coalesce(r.reported_at, r.loaded_at)) AS reported_s,
    st_x(f.geom) AS longitude, st_y(f.geom) AS latitude,
    f.geom IS NOT NULL AND f.placed_by IS NULL AND NOT f.default_point AS is_precise,
    t.urgency >= (SELECT osmq.setting('reports.min_urgency')) AS is_urgent,
    coalesce(f.duplicate_of, r.report_id) AS original_id,
    f.similar_group,
    -- A hash of the first phone number or link in the text. Reports that share it have one source.
    CASE
        WHEN f.has_link OR r.description LIKE '%[PHONE]%'
            THEN osmq.stable_id(substring(r.unmasked, 'https?://\S{6,}|[0-9](?: ?[0-9]){6,}'))::float8
    END AS sender_hash
FROM osmq_data.reports AS r
INNER JOIN osmq_data.report_features AS f USING (report_id)
INNER JOIN osmq_data.report_texts AS t USING (report_id)
LEFT JOIN osmq_data.report_incidents AS i USING (report_id);

-- The row type that scoring batches stage.
CREATE TYPE osmq_internal.report_predictions AS (report_id bigint, probability real, basis text, reasons text);
