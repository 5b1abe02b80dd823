CREATE FUNCTION osmq_internal.get_object_version(osm_type text, osm_id bigint) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE osm_type
    WHEN 'node' THEN (SELECT version FROM osmq_data.nodes WHERE node_id = osm_id)
    WHEN 'way' THEN (SELECT version FROM osmq_data.ways WHERE way_id = osm_id)
    WHEN 'relation' THEN (SELECT version FROM osmq_data.relations WHERE relation_id = osm_id)
END;

-- Identifies a finding's proposal in a MapRoulette task's name, because the proposal can change while the id does not.
CREATE FUNCTION osmq_internal.compute_proposal_hash(suggested_value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN left(md5(coalesce(suggested_value, '')), 6);
