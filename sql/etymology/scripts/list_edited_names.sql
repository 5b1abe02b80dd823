-- The old and new names of the edited streets, and the names of the ways in edited street relations.
SELECT e.tags ->> 'name' AS name
FROM osmq_internal.list_edits_since(%(since_edit_count)s) AS e
WHERE e.osm_type <> 'node' AND e.tags ? 'name' AND (
    e.tags ? 'highway' OR e.tags ->> 'place' = 'square' OR e.tags ->> 'type' IN ('associatedStreet', 'street')
)
UNION
SELECT w.tags ->> 'name' AS name
FROM osmq_internal.list_edits_since(%(since_edit_count)s) AS e
INNER JOIN osmq_data.relation_members AS m ON m.relation_id = e.osm_id AND m.member_type = 'way'
INNER JOIN osmq_data.ways AS w ON w.way_id = m.member_id
WHERE e.osm_type = 'relation' AND e.tags ->> 'type' IN ('associatedStreet', 'street') AND w.tags ? 'name';
