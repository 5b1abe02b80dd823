-- Derives an object's categories from its tags.

CREATE FUNCTION osmq_internal.get_primary_keys() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{
    aerialway, aeroway, amenity, barrier, boundary, building, craft, emergency, geological, healthcare, highway,
    historic, landuse, leisure, man_made, military, natural, office, place, power, public_transport, railway, route,
    shop, telecom, tourism, water, waterway
}'::text[];

CREATE OR REPLACE FUNCTION osmq.categories(tags jsonb) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT key || '=' || (tags ->> key)
    FROM (SELECT jsonb_object_keys(tags) AS key) AS keys
    WHERE
        key = any(osmq_internal.get_primary_keys()) AND tags ->> key <> 'no'
        -- These values of emergency=* are access restrictions.
        AND (key <> 'emergency' OR tags ->> key NOT IN ('yes', 'designated', 'permissive', 'destination', 'private'));
END;

COMMENT ON FUNCTION osmq.categories IS 'The key=value of each primary feature key among the tags, unless it is "no".';

-- Returns whether the key describes the survey or the data format, and not the object.
CREATE FUNCTION osmq_internal.is_metadata_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN split_part(key, ':', 1) IN (
    'source', 'source_ref', 'created_by', 'converted_by', 'attribution', 'check_date', 'survey', 'import', 'tiger', 'type'
) OR key = 'area';

-- Returns whether the tag marks a closed, removed or planned object: by a lifecycle prefix or suffix, or in a remark.
CREATE FUNCTION osmq_internal.is_lifecycle_tag(key text, value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(translate(key, '_', ':'), ':') && '{
    disused, abandoned, razed, demolished, removed, destroyed, was, former, old, closed, vacant, proposed, planned,
    construction, no, not, historic
}'::text[]
    OR key = 'end_date'
    OR (key IN ('name', 'note', 'description', 'fixme') AND value ~* '\m(closed|demolished|disused|vacant|removed)\M');

-- Returns the class of an object without a category. Only "named" and "other" objects need a category.
CREATE FUNCTION osmq_internal.classify_uncategorized_tags(tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT CASE
        WHEN tags ?| '{entrance,door}' THEN 'entrance'
        WHEN tags ? 'building:part' THEN 'building part'
        WHEN tags ?| '{traffic_calming,traffic_sign,noexit,ford,junction,kerb,cycleway,road_marking}' THEN 'road detail'
        WHEN bool_or(osmq_internal.is_lifecycle_tag(key, tags ->> key)) THEN 'past or planned'
        WHEN
            tags ?| '{indoor,playground,golf,attraction,advertising,club,marker,manhole,pipeline,landcover,wetland,allotments,cemetery,admin_level,roof:ridge,roof:edge,addr:interpolation,xmas:feature,departures_board,mountain_pass}'
            OR bool_or(key ~* '^(area|piste|seamark|traffic_sign|railway|bridge|tmc):')
            THEN 'minor feature'
        WHEN tags ? 'name' THEN 'named'
        WHEN bool_and(osmq_internal.is_metadata_key(key)) THEN 'metadata'
        WHEN bool_or(key LIKE 'addr:%') AND bool_and(
            osmq_internal.is_metadata_key(key) OR key ~* '^(addr|ref|note|fixme|level|is_in|postal_code|building)($|:)'
        ) THEN 'address'
        ELSE 'other'
    END
    FROM jsonb_object_keys(tags) AS key
);
