-- needs: access, geography

CREATE OR REPLACE VIEW osmq.coverage AS
SELECT
    1 AS map_id,
    CASE WHEN osmq_internal.can_read_private_data() THEN sources ELSE '{}' END AS sources,
    data_date,
    loaded_at,
    counts,
    st_area(st_transform(coverage, 6933)) / 1e6 AS area_km2,
    coverage AS geom
FROM osmq_data.map;

CALL osmq_internal.comment_on_view(
    'osmq.coverage', 'The loaded map and the area that it covers; no row before the first load.',
    'map_id', 'Always 1.',
    'sources', 'The names of the files; empty for everyone but the owner.',
    'data_date', 'The date of the data: from the header, or else its newest edit.',
    'loaded_at', 'When it was loaded.',
    'counts', 'The numbers of objects, and of those that were clipped, repaired or skipped.',
    'area_km2', 'The size of the covered area.',
    'geom', 'The area in which the map is taken to be complete.'
);
CALL osmq_internal.grant_analyst_select('osmq.coverage');

CREATE OR REPLACE FUNCTION osmq.is_covered(place geometry) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
RETURN EXISTS (
    SELECT FROM osmq_data.coverage_pieces
    WHERE st_intersects(geom, place)
);

COMMENT ON FUNCTION osmq.is_covered IS 'True for a point in the area that the loaded map covers.';

CREATE OR REPLACE FUNCTION osmq.is_near_edge(place geometry) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
BEGIN ATOMIC
    SELECT
        CASE
            WHEN EXISTS (SELECT FROM osmq_data.coverage_pieces WHERE st_covers(geom, b.box)) THEN FALSE
            ELSE 0.9999 * st_area(b.box) > (
                SELECT coalesce(sum(st_area(st_clipbybox2d(geom, b.box))), 0) FROM osmq_data.coverage_pieces
                WHERE geom && b.box
            )
        END
    FROM osmq.box_around(place, 100) AS b (box);
END;

COMMENT ON FUNCTION osmq.is_near_edge IS
'True for a point outside the covered area or within about 100 m of its outline, where neighbours may be missing.';

CREATE OR REPLACE VIEW osmq.history AS
SELECT complete_until, has_uids, past_versions, objects_with_gaps FROM osmq_data.history;

CALL osmq_internal.comment_on_view(
    'osmq.history', 'How far the edit history reaches; no row if the map came from a snapshot.',
    'complete_until', 'Trust and reputation are as of this time. Diffs without user ids do not advance it.',
    'has_uids', 'Whether the history says who made each edit.',
    'past_versions', 'The stored versions that are no longer on the map.',
    'objects_with_gaps', 'Objects of which the file lacked versions, as after a redaction.'
);
CALL osmq_internal.grant_analyst_select('osmq.history');
