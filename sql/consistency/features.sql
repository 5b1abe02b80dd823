-- needs: street_candidates, spelling_candidates, address_candidates
-- needs: category_candidates, schema_candidates, duplicate_candidates

CREATE FUNCTION osmq_internal.find_consistency_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_internal.find_street_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_street_spelling_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_layer_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_stray_layer_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_variant_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_word_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_format_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_address_street_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_address_area_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_category_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_descriptive_name_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_deprecation_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_invalid_value_candidates(keys)
    UNION ALL
    SELECT * FROM osmq_internal.find_duplicate_candidates(keys);
END;

-- Returns the position of a road class in the hierarchy, with a link half a step below its road.
CREATE FUNCTION osmq_internal.get_highway_rank(highway text) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_position(
    '{
        steps, footway, pedestrian, path, cycleway, track, service, road, living_street, residential, unclassified,
        tertiary, secondary, primary, trunk, motorway
    }'::text[],
    replace(highway, '_link', '')
) - 0.5 * (highway LIKE '%\_link')::integer;

-- Returns the number of names in the region with the rarest word of name that other_name lacks.
CREATE FUNCTION osmq_internal.count_rarest_word(name text, other_name text) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT
        min((
            SELECT coalesce(sum(c.name_count), 0) FROM osmq_data.consistency_word_counts AS c
            WHERE c.normalized_word = osmq_internal.normalize_value(w.word) AND c.word = w.word
        ))
    FROM osmq_internal.split_name(name) AS w
    WHERE w.word NOT IN (SELECT o.word FROM osmq_internal.split_name(other_name) AS o)
);

-- Returns the candidates of the objects in keys, with their features. The model adds string similarities.
CREATE FUNCTION osmq_internal.compute_consistency_features(keys bigint[])
RETURNS TABLE (
    object_key bigint, source text, key text, old_value text, new_value text, support_count integer, own_count integer,
    total_count integer, facts jsonb, normalized_old_value text, normalized_new_value text, old_value_count integer,
    new_value_count integer, old_word_count integer, new_word_count integer, dimension smallint, size_m real,
    highway_rank real, new_highway_rank real,
    is_street boolean, is_poi boolean, is_structure boolean, is_roundabout boolean, is_documented boolean,
    end_count real, own_end_count real, branch_count real, difference_count real, distance_m real, distance_rank real,
    word_position real, token_count real, own_token_count real, is_same_group boolean, is_inside boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        c.*,
        osmq_internal.normalize_value(coalesce(c.facts ->> 'word', c.old_value)) AS normalized_old_value,
        osmq_internal.normalize_value(coalesce(c.facts ->> 'new_word', c.new_value)) AS normalized_new_value,
        osmq_internal.get_value_count(c.key, c.old_value) AS old_value_count,
        osmq_internal.get_value_count(c.key, c.new_value) AS new_value_count,
        CASE WHEN c.source ~ 'street_|_street' THEN osmq_internal.count_rarest_word(c.old_value, c.new_value) END,
        CASE WHEN c.source ~ 'street_|_street' THEN osmq_internal.count_rarest_word(c.new_value, c.old_value) END,
        o.dimension, o.size_m,
        osmq_internal.get_highway_rank(o.tags ->> 'highway') AS highway_rank,
        CASE c.key WHEN 'highway' THEN osmq_internal.get_highway_rank(c.new_value) END AS new_highway_rank,
        o.street_id IS NOT NULL AS is_street,
        osmq.poi_category(o.tags) IS NOT NULL AS is_poi,
        osmq.is_bridge(o.tags) OR osmq.is_tunnel(o.tags) OR o.tags ? 'covered' AS is_structure,
        osmq.is_roundabout(o.tags) AS is_roundabout,
        o.tags ?| ARRAY['wikidata', 'wikipedia', 'website', 'note', 'source:' || c.key, c.key || ':type']
            AS is_documented,
        f.*
    FROM osmq_internal.find_consistency_candidates(keys) AS c
    CROSS JOIN osmq_internal.get_consistency_object(c.object_key) AS o
    CROSS JOIN jsonb_to_record(c.facts) AS f (
        end_count real, own_end_count real, branch_count real, difference_count real, distance_m real,
        distance_rank real, word_position real, token_count real, own_token_count real, is_same_group boolean,
        is_inside boolean
    );
END;
