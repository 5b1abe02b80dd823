-- needs: history, settings
-- Personal data: analysts are granted nothing in this file.

-- Counts, per contributor and key, the values that they set and those that nobody else has changed or removed. A value
-- counts once, however often its way was split, and is overturned if it is changed on any resulting way.
CREATE FUNCTION osmq_internal.count_contributions(as_of timestamptz)
RETURNS TABLE (uid integer, key text, contributed bigint, trusted bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH outcomes AS (
        SELECT
            v.set_by, v.key,
            bool_or(
                CASE
                    WHEN v.valid_until <= as_of THEN v.is_ended_by_another
                    ELSE d.way_id IS NOT NULL AND d.uid IS DISTINCT FROM v.set_by
                END
            ) AS is_overturned
        FROM osmq_data.road_values AS v
        LEFT JOIN osmq_internal.list_last_road_edits(as_of) AS d
            ON d.way_id = v.way_id AND d.kind = 'deleted' AND NOT d.follows_gap
        WHERE v.valid_from <= as_of AND v.is_set_on_road AND v.set_by IS NOT NULL
        GROUP BY v.set_by, v.key, v.set_on_way_id, v.set_in_version
    )

    SELECT set_by AS uid, key, count(*) AS contributed, count(*) FILTER (WHERE NOT is_overturned) AS trusted
    FROM outcomes
    GROUP BY set_by, key;
END;

-- Equation 5 of the paper.
CREATE OR REPLACE FUNCTION osmq.contributor_reputation_at(as_of timestamptz)
RETURNS TABLE (
    uid integer, name_share float8, highway_share float8, oneway_share float8, maxspeed_share float8,
    bridge_share float8, tunnel_share float8, reputation float8, reputable boolean, contributions integer
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH shares AS MATERIALIZED (
        SELECT uid, key, contributed, trusted::float8 / contributed AS share FROM osmq_internal.count_contributions(as_of)
    ),

    cutoffs AS MATERIALIZED (
        SELECT key, osmq_internal.compute_cutoff(key || '_share', array_agg(share)) AS share FROM shares
        GROUP BY key
    )

    SELECT
        s.uid,
        max(s.share) FILTER (WHERE key = 'name') AS name_share,
        max(s.share) FILTER (WHERE key = 'highway') AS highway_share,
        max(s.share) FILTER (WHERE key = 'oneway') AS oneway_share,
        max(s.share) FILTER (WHERE key = 'maxspeed') AS maxspeed_share,
        max(s.share) FILTER (WHERE key = 'bridge') AS bridge_share,
        max(s.share) FILTER (WHERE key = 'tunnel') AS tunnel_share,
        count(*) FILTER (WHERE s.share >= c.share) / 6::float8 AS reputation,
        count(*) FILTER (WHERE s.share >= c.share) / 6::float8 >= (SELECT osmq_internal.compute_cutoff('reputation'))
            AS reputable,
        sum(s.contributed)::integer AS contributions
    FROM shares AS s
    INNER JOIN cutoffs AS c USING (key)
    GROUP BY s.uid;
END;

COMMENT ON FUNCTION osmq.contributor_reputation_at IS
'The view contributor_reputation at some time of the history. For the owner only.';

REVOKE ALL ON FUNCTION osmq.contributor_reputation_at FROM public;

CREATE OR REPLACE VIEW osmq.contributor_reputation AS
SELECT
    uid, name_share, highway_share, oneway_share, maxspeed_share, bridge_share, tunnel_share, reputation, reputable,
    contributions
FROM osmq_data.contributor_reputation;

CALL osmq_internal.comment_on_view(
    'osmq.contributor_reputation', 'The paper''s reputation of everyone who tagged a road. Personal data: owner only.',
    'uid', 'The OSM user id. Names are not stored.',
    'name_share', 'The share of their name values that nobody else changed or removed; NULL if they set none.',
    'highway_share', 'The same for highway.',
    'oneway_share', 'The same for oneway.',
    'maxspeed_share', 'The same for maxspeed.',
    'bridge_share', 'The same for bridge.',
    'tunnel_share', 'The same for tunnel.',
    'reputation', 'The shares that reach their cut-offs, over six. It rewards breadth: a tag never set scores 0.',
    'reputable', 'Whether the reputation reaches its cut-off.',
    'contributions', 'How many values they set.'
);

-- Anonymizes a contributor's edits, now and in every later load. Returns the number of versions.
CREATE FUNCTION osmq_internal.erase_contributor(erased_uid integer) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    table_name text;
    row_count bigint;
    version_count bigint := 0;
BEGIN
    INSERT INTO osmq_data.erased_contributors VALUES (erased_uid) ON CONFLICT DO NOTHING;
    FOREACH table_name IN ARRAY '{nodes,ways,relations,node_history,way_history,relation_history}'::text[] LOOP
        EXECUTE format('UPDATE osmq_data.%I SET uid = NULL WHERE uid = $1', table_name) USING erased_uid;
        GET DIAGNOSTICS row_count = ROW_COUNT;
        version_count := version_count + row_count;
    END LOOP;
    UPDATE osmq_data.road_edits SET uid = nullif(uid, erased_uid), version_uid = nullif(version_uid, erased_uid)
    WHERE erased_uid IN (uid, version_uid);
    UPDATE osmq_data.road_values SET set_by = nullif(set_by, erased_uid), ended_by = nullif(ended_by, erased_uid)
    WHERE erased_uid IN (set_by, ended_by);
    UPDATE osmq_data.edit_log SET (uid, changeset_id) = (NULL, NULL) WHERE uid = erased_uid;
    UPDATE osmq_data.edit_log SET old_uid = NULL WHERE old_uid = erased_uid;
    DELETE FROM osmq_data.contributor_reputation WHERE uid = erased_uid;
    IF version_count > 0 AND osmq_internal.has_history() THEN
        PERFORM osmq_internal.mark_changed('history');
    END IF;
    RETURN version_count;
END
$$;
