-- A view has one geometry type, so two views hold the findings' full shapes. All three views accept reviews.

CREATE OR REPLACE VIEW osmq.finding_lines AS
SELECT
    finding_id, kind, status, note, confidence, name, osm_type, osm_id, tag_key, current_value, suggested_value,
    reason, stage, first_seen, reviewer, reviewed_at, osmq.osm_url(osm_type, osm_id) AS url,
    st_multi(st_collectionextract(shape, 2))::GEOMETRY (MULTILINESTRING, 4326) AS geom,
    impact, priority, review_id, corrected_value
FROM osmq_internal.reviewed_findings
WHERE st_dimension(shape) = 1;

CREATE OR REPLACE VIEW osmq.finding_areas AS
SELECT
    finding_id, kind, status, note, confidence, name, osm_type, osm_id, tag_key, current_value, suggested_value,
    reason, stage, first_seen, reviewer, reviewed_at, osmq.osm_url(osm_type, osm_id) AS url,
    st_multi(st_collectionextract(shape, 3))::GEOMETRY (MULTIPOLYGON, 4326) AS geom,
    impact, priority, review_id, corrected_value
FROM osmq_internal.reviewed_findings
WHERE st_dimension(shape) = 2;

-- NEW.review_id is the review that the client has seen, or 0 for none. Its sign is ignored, because QGIS negates it in
-- order to send it. If the UPDATE does not set it, it is the one in the statement's snapshot.
CREATE OR REPLACE FUNCTION osmq.review_from_form() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    editable_columns text[] := '{status,note,corrected_value,review_id}';
    new_value text := nullif(trim(new.corrected_value), '');
    is_value_changed boolean := new_value IS DISTINCT FROM old.corrected_value;
    is_verdict_changed boolean := new.status IS DISTINCT FROM old.status OR is_value_changed;
    is_note_changed boolean := nullif(new.note, '') IS DISTINCT FROM old.note;
    latest record;
BEGIN
    IF to_jsonb(new) - editable_columns <> to_jsonb(old) - editable_columns THEN
        RAISE 'only the status, note and corrected_value of a finding can be changed';
    END IF;
    IF NOT (is_verdict_changed OR is_note_changed) THEN
        RETURN new;
    END IF;
    PERFORM osmq_internal.acquire_review_lock();
    SELECT f.status, f.reviewer, f.note, f.review_id, r.reviewed_at = now() AS is_from_this_transaction INTO latest
    FROM osmq.findings AS f
    LEFT JOIN osmq_data.reviews AS r USING (review_id)
    WHERE f.finding_id = old.finding_id;
    -- One review can apply to several rows of an UPDATE.
    IF latest.review_id IS DISTINCT FROM nullif(abs(new.review_id), 0) AND latest.is_from_this_transaction IS NOT TRUE THEN
        RAISE 'finding % was reviewed in the meantime, and is % (reviewer: %, note: %, review_id: %)',
            old.finding_id, latest.status, coalesce(latest.reviewer, 'none'), coalesce(latest.note, 'none'),
            coalesce(latest.review_id, 0)
            USING HINT = 'Discard your edit of it, reload it, and review it again.';
    END IF;
    IF is_verdict_changed AND coalesce(new.status, '') <> ALL(osmq_internal.list_verdicts()) THEN
        RAISE 'the status cannot be set to %. Use one of %', new.status, array_to_string(osmq_internal.list_verdicts(), ', ')
            USING HINT = 'osmq derives the other statuses from the map.';
    END IF;
    IF is_value_changed AND new_value IS NOT NULL AND new.status <> 'confirmed' THEN
        RAISE 'a corrected_value needs the status confirmed, not %', new.status;
    END IF;
    PERFORM osmq_internal.add_reviews(
        ARRAY[old.finding_id],
        CASE WHEN is_verdict_changed THEN new.status END,
        CASE WHEN is_note_changed THEN coalesce(new.note, '') END,
        session_user,
        CASE WHEN is_verdict_changed AND new.status = 'confirmed' THEN new_value END
    );
    RETURN new;
END
$$;

COMMENT ON FUNCTION osmq.review_from_form IS
'The trigger that turns an UPDATE of status, note or corrected_value on the findings'' views into a review.';

-- Otherwise any role could attach it to a temporary view of its own, and review through that.
REVOKE EXECUTE ON FUNCTION osmq.review_from_form FROM public;

DO $$
DECLARE
    view_name text;
BEGIN
    FOREACH view_name IN ARRAY '{osmq.finding_lines,osmq.finding_areas}'::text[] LOOP
        EXECUTE (
            SELECT format('CALL osmq_internal.comment_on_view(%L, %L, %s)', view_name, format(
                'The findings whose subject is %s, with their full geometry.',
                CASE view_name WHEN 'osmq.finding_lines' THEN 'a line' ELSE 'an area' END
            ), string_agg(format(
                '%L, %L', attname, CASE attname WHEN 'geom' THEN 'The whole subject.' ELSE 'As in findings.' END
            ), ', '))
            FROM pg_attribute WHERE attrelid = view_name::regclass
        );
        CALL osmq_internal.grant_analyst_select(view_name);
    END LOOP;
    FOREACH view_name IN ARRAY '{osmq.findings,osmq.finding_lines,osmq.finding_areas}'::text[] LOOP
        EXECUTE format(
            'CREATE OR REPLACE TRIGGER review INSTEAD OF UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION osmq.review_from_form()',
            view_name
        );
        CALL osmq_internal.declare_grant('reviewer', 'UPDATE (status, note, corrected_value, review_id)', view_name);
    END LOOP;
END
$$;
