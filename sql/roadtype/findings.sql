-- needs: sites

CALL osmq_internal.declare_kind(
    'road_class', 'roadtype',
    'The class of a road does not fit its shape, tags and neighbours. Routers and renderers go by that class.',
    'Compare it with imagery, signs and the conventions of the country, and change highway=* if it is wrong.'
);
CALL osmq_internal.declare_kind(
    'road_unknown_class', 'roadtype',
    'A way is tagged highway=road, which means that its class is not known. Many routers avoid it.',
    'Check the suggested class against imagery or a survey, and set highway=*.'
);
CALL osmq_internal.declare_setting(
    'roadtype.min_confidence', 0.25, 0, 1, 'A proposal is a finding if its confidence or suspicion is at least this.'
);
CALL osmq_internal.declare_setting(
    'roadtype.max_share', 0.02, 0, 1, 'At most this share of the roads, the most suspicious, are findings.'
);

CREATE VIEW osmq_internal.roadtype_findings AS
SELECT
    CASE WHEN is_unknown_class THEN 'road_unknown_class' ELSE 'road_class' END AS kind,
    'way/' || site_id AS subject,
    members,
    'way' AS osm_type,
    way_ids[1] AS osm_id,
    name,
    'highway' AS tag_key,
    tagged AS current_value,
    suggested AS suggested_value,
    confidence,
    osmq_internal.format_road_reason(tagged_classes, facts, way_count) AS reason,
    jsonb_build_object(
        'facts', facts, 'ways', way_count, 'length_m', round(length_m),
        'suggested_probability', round(probability::numeric, 3), 'suspicion', round(suspicion::numeric, 3)
    ) AS evidence,
    shape,
    edits,
    -- The impact of the higher class, reduced for a dead end and for classes that routers treat alike.
    greatest(
        osmq_internal.estimate_impact(jsonb_build_object('highway', tagged)),
        osmq_internal.estimate_impact(jsonb_build_object('highway', suggested))
    )
    * CASE WHEN is_dead_end THEN 0.5 ELSE 1 END
    * least(1, 0.4 + 0.6 * abs(osmq_internal.get_class_rank(suggested) - osmq_internal.get_class_rank(tagged))) AS impact,
    -- Reviews of one roundabout or link apply to those of every class.
    CASE
        WHEN is_roundabout THEN 'roundabout'
        ELSE regexp_replace(tagged || ' to ' || suggested, '^[a-z]+_link to [a-z]+', 'link to road')
    END AS pattern
FROM osmq_internal.road_sites
WHERE is_selected;

CREATE VIEW osmq_internal.roadtype_subjects AS
SELECT 'way/' || site_id AS subject, array_agg('way/' || way_id) AS members FROM osmq_data.road_scores
WHERE site_id IS NOT NULL AND is_selected
GROUP BY site_id;
