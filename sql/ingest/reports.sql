-- One row of a report file. is_published is NULL if the file has no status column.
CREATE TYPE osmq_internal.report_rows AS (
    seq integer,
    file_id text,
    digest text,
    title text,
    description text,
    location text,
    category text,
    unmasked text,
    unmasked_location text,
    reported_s float8,
    longitude float8,
    latitude float8,
    gave_contact boolean,
    file_verdict boolean,
    is_published boolean
);

-- Returns true if new_text has at least 90% of the words of old_text, as after an addition or a corrected typo.
CREATE FUNCTION osmq_internal.is_text_revision(old_text text, new_text text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(avg((w.word = any(tsvector_to_array(to_tsvector('simple', left(new_text, 10000)))))::int) >= 0.9, FALSE)
    FROM unnest(tsvector_to_array(to_tsvector('simple', left(old_text, 10000)))) AS w (word)
);

-- Returns true if a file row is a version of the stored report with the same id. Sheets from one template share ids,
-- dates and titles, so those prove nothing. is_ushahidi means that the file's ids are keys of an Ushahidi database.
CREATE FUNCTION osmq_internal.is_same_report(
    stored osmq_data.reports, new_text text, new_reported_s float8, new_geom geometry, is_ushahidi boolean
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    -- Moderators correct points and dates. In a sheet, the same text from another place or day is another report.
    WHEN is_ushahidi AND stored.unmasked = new_text AND length(new_text) >= 40 THEN TRUE
    -- A time that is no multiple of five minutes was recorded by a clock. A CSV export may drop its seconds.
    WHEN
        abs(date_part('epoch', stored.reported_at) - new_reported_s) < 60 AND new_reported_s::bigint % 300 <> 0
        AND (is_ushahidi OR stored.unmasked = new_text OR stored.geom = new_geom)
        THEN TRUE
    WHEN st_distance(stored.geom::geography, new_geom::geography, FALSE) > 1000 THEN FALSE
    -- A load with another --timezone shifts the date by less than 20 hours.
    WHEN abs(date_part('epoch', stored.reported_at) - new_reported_s) >= 20 * 3600 THEN FALSE
    WHEN stored.unmasked = new_text THEN TRUE
    ELSE osmq_internal.is_text_revision(stored.unmasked, new_text)
END;
