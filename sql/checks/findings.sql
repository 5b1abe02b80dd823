CALL osmq_internal.declare_setting('checks.timeout_seconds', 60, 0.01, 86400, 'How long one of your checks may run.');

CREATE OR REPLACE VIEW osmq.checks AS
SELECT name, description, added_at, row_count, skipped_count, error, query FROM osmq_data.checks;

CALL osmq_internal.comment_on_view(
    'osmq.checks', 'The checks that `osmq check add` has stored.',
    'name', 'Its name, which is the kind of its findings.',
    'description', 'The comment at the start of its file.',
    'added_at', 'When it was added or last replaced.',
    'row_count', 'The rows of its last successful run.',
    'skipped_count', 'Of those, the rows whose object is not on the map or has no geometry.',
    'error', 'Why its last run failed, or NULL. It then keeps its earlier findings.',
    'query', 'Its SELECT.'
);
CALL osmq_internal.grant_analyst_select('osmq.checks');

-- Extends the definition in findings/kinds.sql. A kind that a later release declares takes precedence.
CREATE OR REPLACE VIEW osmq.finding_kinds AS
SELECT kind, stage, meaning, remedy FROM osmq_internal.finding_kinds
UNION ALL
SELECT name, 'checks', description, 'Examine the object, and correct it if the reason holds.'
FROM osmq_data.checks
WHERE name NOT IN (SELECT k.kind FROM osmq_internal.finding_kinds AS k);

-- All findings of a check have one pattern, so reviews calibrate the confidence of the check as a whole.
CREATE VIEW osmq_internal.checks_findings AS
SELECT
    kind,
    osm_type || '/' || osm_id || coalesce('#' || tag_key, '') AS subject,
    ARRAY[osm_type || '/' || osm_id] AS members,
    kind AS pattern,
    osm_type, osm_id, name, tag_key, current_value, suggested_value, confidence, impact, reason, evidence, shape
FROM osmq_data.check_rows
WHERE kind NOT IN (SELECT k.kind FROM osmq_internal.finding_kinds AS k);

-- A row that the same query no longer returns after a change of the map is fixed, whichever object was edited.
CREATE VIEW osmq_internal.checks_fixed AS
SELECT f.finding_id
FROM osmq_data.findings AS f
INNER JOIN osmq_data.checks AS c ON c.name = f.kind
WHERE f.stage = 'checks' AND f.state = 'open' AND c.has_map_changed;

-- Returns the geometry of an object. That of a relation that is no area is the collection of its nodes and ways.
CREATE FUNCTION osmq_internal.get_object_shape(object_type text, object_id bigint) RETURNS geometry
LANGUAGE sql STABLE
RETURN coalesce(
    (SELECT o.geom FROM osmq.objects AS o WHERE o.osm_type = object_type AND o.osm_id = object_id),
    (
        SELECT st_collectionextract(st_collect(coalesce(w.line, w.area, p.geom)))
        FROM osmq_data.relation_members AS m
        LEFT JOIN osmq_data.ways AS w ON m.member_type = 'way' AND w.way_id = m.member_id
        LEFT JOIN osmq_data.points AS p ON m.member_type = 'node' AND p.node_id = m.member_id
        WHERE object_type = 'relation' AND m.relation_id = object_id
    )
);
