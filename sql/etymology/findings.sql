-- needs: results

CALL osmq_internal.declare_kind(
    'namesake_missing', 'etymology', 'A street is probably named after a person, and has no name:etymology:wikidata.',
    'Check the street sign or the town''s street register, then add the tag. Separate several ids with a semicolon.'
);
CALL osmq_internal.declare_kind(
    'namesake_doubtful', 'etymology', 'name:etymology:wikidata points to somebody who does not fit the street''s name.',
    'Check the street sign or the town''s street register, and correct the tag if it is wrong.'
);
CALL osmq_internal.declare_setting(
    'etymology.min_doubt', 0.95, 0, 1, 'An existing tag is questioned only for a link at least this probable.'
);

-- Returns the clause that explains a link to persons. evidence is that of osmq.street_persons.
CREATE FUNCTION osmq_internal.format_link_reason(persons text[], evidence jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN evidence ->> 'source' = 'wikidata' THEN 'Wikidata links the street to '
    ELSE coalesce(evidence ->> 'source', 'the name') || ' matches the ' || (evidence ->> 'match') || ' of '
END || array_to_string(persons, ' and ') || CASE
    WHEN cardinality(persons) > 1 THEN ''
    WHEN (evidence -> 'born_km')::integer <= 50 THEN ', who was born within ' || ((evidence -> 'born_km')::integer + 1)::text || ' km'
    WHEN (evidence -> 'died_km')::integer <= 50 THEN ', who died within ' || ((evidence -> 'died_km')::integer + 1)::text || ' km'
    WHEN (evidence -> 'nearest_km')::integer <= 50 THEN ', who studied, worked or is buried nearby'
    WHEN (evidence -> 'sitelinks')::integer > 1 THEN ', who is in ' || (evidence ->> 'sitelinks') || ' Wikipedias'
    ELSE ''
END || '.' || coalesce(' The next candidate is ' || (evidence #>> '{rivals,0,label}') || '.', '');

-- Returns tag with each redirected id replaced by its target.
CREATE FUNCTION osmq_internal.resolve_tag_redirects(tag text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE
    WHEN osmq_internal.parse_resolved_qids(tag) = osmq_internal.parse_qids(tag) THEN tag
    ELSE 'Q' || array_to_string(osmq_internal.parse_resolved_qids(tag), ';Q')
END;

-- Returns the edits that replace the tag of way_ids with new_value, on the way or on the relation that carries it.
CREATE FUNCTION osmq_internal.build_namesake_replacements(way_ids bigint[], new_value text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    WITH objects AS (
        SELECT 'way' AS osm_type, way_id AS osm_id, tags ->> 'name:etymology:wikidata' AS old_value
        FROM osmq_data.ways
        WHERE way_id = any(way_ids)
        UNION
        SELECT 'relation' AS osm_type, r.relation_id AS osm_id, r.tags ->> 'name:etymology:wikidata' AS old_value
        FROM osmq_data.relation_members AS m
        INNER JOIN osmq_data.relations AS r USING (relation_id)
        WHERE m.member_type = 'way' AND m.member_id = any(way_ids) AND r.tags ->> 'type' IN ('associatedStreet', 'street')
    )

    SELECT
        jsonb_agg(
            osmq_internal.build_edit(osm_type, osm_id, 'name:etymology:wikidata', old_value, new_value)
            ORDER BY osm_type DESC, osm_id ASC
        )
    FROM objects
    WHERE old_value <> new_value
);

CREATE VIEW osmq_internal.explained_links AS
SELECT
    k.*,
    osmq_internal.format_link_reason(array(
        SELECT osmq_internal.format_person(coalesce(p.label, 'Q' || p.qid), p.birth_year, p.death_year)
        FROM osmq_data.wikidata_persons AS p
        WHERE p.qid = any(n.qids)
        ORDER BY array_position(n.qids, p.qid)
    ), k.evidence) AS link_reason,
    -- Links of one match type fail alike, and those on a word with another meaning fail for another cause.
    concat_ws(
        ', ', k.evidence ->> 'match', k.evidence ->> 'source',
        CASE WHEN (k.evidence -> 'also_a_word_or_place')::boolean THEN 'ambiguous' END,
        CASE WHEN cardinality(n.qids) > 1 THEN 'several persons' END
    ) AS link_pattern,
    s.untagged_way_ids,
    s.tagged_qids,
    ('family' = any(c.title_kinds) AND cardinality(n.qids) = 1) OR (
        c.part_count > cardinality(n.qids)
        -- Ortega y Gasset is one person.
        AND (c.part_index > 0 OR c.first_word_match IS DISTINCT FROM 3 OR NOT c.second_word_match)
    ) AS is_incomplete,
    coalesce(l.qids, '{}') AS label_qids,
    n.qids AS person_qids
FROM osmq.street_persons AS k
INNER JOIN osmq_data.streets AS s USING (street_id)
INNER JOIN osmq_data.street_links AS n USING (street_id)
LEFT JOIN osmq_data.street_candidates AS c USING (street_id, rank)
LEFT JOIN osmq_data.street_labels AS l USING (street_id);

-- If other ways of the street are tagged, their value is proposed, as it may name several persons.
CREATE VIEW osmq_internal.missing_namesakes AS
SELECT
    *,
    'namesake_missing' AS kind,
    untagged_way_ids AS member_ids,
    NULL AS current_value,
    coalesce(osmq_internal.resolve_tag_redirects(tag), qids) AS suggested_value,
    CASE
        WHEN tag IS NULL THEN 'No namesake is tagged; '
        ELSE format('The tag is missing on %s of the street''s %s ways; ', cardinality(untagged_way_ids), cardinality(way_ids))
    END || link_reason
    || CASE WHEN is_incomplete AND tag IS NULL THEN ' The name refers to a further person.' ELSE '' END AS reason,
    NULL::jsonb AS edits,  -- The default adds the tag to each member.
    CASE WHEN tag IS NULL THEN link_pattern ELSE 'partly tagged' END AS pattern,
    0.25 AS impact_factor
FROM osmq_internal.explained_links
WHERE
    untagged_way_ids <> '{}' AND (label_qids = '{}' OR person_qids && label_qids)
    AND (tag IS NULL OR person_qids && osmq_internal.parse_resolved_qids(tag));

-- Mappers disambiguate a surname better than the model does. So a tag is questioned only if the street has a full name,
-- and the tagged person has no similar one.
CREATE VIEW osmq_internal.doubtful_namesakes AS
SELECT
    k.*,
    'namesake_doubtful' AS kind,
    array(
        SELECT w.way_id FROM unnest(k.way_ids) AS w (way_id)
        WHERE w.way_id <> all(k.untagged_way_ids)
        ORDER BY w.way_id
    ) AS member_ids,
    k.tag AS current_value,
    k.qids AS suggested_value,
    'Tagged as named after ' || osmq_internal.format_person(coalesce(t.label, k.tag), t.birth_year, t.death_year)
    || ', but ' || k.link_reason AS reason,
    osmq_internal.build_namesake_replacements(k.way_ids, k.qids) AS edits,
    k.link_pattern AS pattern,
    0.5 AS impact_factor
FROM osmq_internal.explained_links AS k
INNER JOIN osmq_data.wikidata_persons AS t ON k.tagged_qids = ARRAY[t.qid] AND t.qid = k.tagged_qids[1]
WHERE
    k.tag_status = 'differs' AND k.probability >= osmq.setting('etymology.min_doubt')
    AND k.evidence ->> 'match' = 'full name'
    AND NOT EXISTS (
        SELECT FROM osmq_data.street_candidates AS c
        WHERE c.street_id = k.street_id AND c.qid = t.qid AND c.first_word_match >= 2
    );

-- The tag affects neither routing nor rendering, so its impact is a fraction of the street's default.
CREATE VIEW osmq_internal.etymology_findings AS
SELECT
    kind,
    'way/' || member_ids[1] AS subject,
    array(SELECT 'way/' || unnest(member_ids)) AS members,
    'way' AS osm_type,
    member_ids[1] AS osm_id,
    name,
    'name:etymology:wikidata' AS tag_key,
    current_value,
    suggested_value,
    probability AS confidence,
    reason,
    evidence || jsonb_build_object('label', label, 'street_id', street_id) AS evidence,
    geom::geometry AS shape,
    edits,
    pattern,
    impact_factor * osmq_internal.estimate_impact(osmq_internal.get_object_tags('way', member_ids[1])) AS impact
FROM (
    SELECT * FROM osmq_internal.missing_namesakes
    UNION ALL
    SELECT * FROM osmq_internal.doubtful_namesakes
) AS f;

-- A confirmation outlasts its finding. This closes it when the street is renamed, so that the former name's person is
-- not exported.
CREATE VIEW osmq_internal.etymology_fixed AS
SELECT f.finding_id
FROM osmq_internal.reviewed_findings AS f
INNER JOIN osmq_data.ways AS w ON w.way_id = f.osm_id
WHERE f.stage = 'etymology' AND f.status = 'confirmed' AND w.tags ->> 'name' IS DISTINCT FROM f.name;
