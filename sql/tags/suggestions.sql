-- needs: objects

CREATE OR REPLACE VIEW osmq.tag_suggestions AS
SELECT
    osmq_internal.get_key_osm_type(s.object_key) AS osm_type,
    s.object_key >> 2 AS osm_id,
    suggestion.rank::integer,
    suggestion.tag,
    suggestion.score,
    s.is_building_type
FROM osmq_data.tag_scores AS s, unnest(s.tags, s.scores) WITH ORDINALITY AS suggestion (tag, score, rank);

CALL osmq_internal.comment_on_view(
    'osmq.tag_suggestions', 'The best ten categories for objects that have tags but none, and types for building=yes.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'rank', 'From 1, the suggestion.',
    'tag', 'As key=value.',
    'score', 'The fraction of such suggestions that were right, among held-out objects that have a category or type.',
    'is_building_type', 'True where the object is building=yes and the tag would take its center.'
);
CALL osmq_internal.grant_analyst_select('osmq.tag_suggestions');
