-- needs: transfer
-- The collecting database's findings and objects are a function of the regions' copies in osmq_data.region_rows.

-- A copy from before an upgrade may lack one of these columns. It is then ignored until its region sends it again.
CREATE FUNCTION osmq_internal.list_required_columns(target regclass) RETURNS text[]
LANGUAGE sql STABLE
RETURN array(SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = target AND attnum > 0 AND attnotnull);

CREATE VIEW osmq_internal.region_findings AS
SELECT
    region,
    row_id AS finding_id,
    content,
    content -> 0 ->> 'state' AS state,
    (content -> 0 -> 'is_private')::boolean AS is_private,
    content -> 0 -> 'members' AS members,
    jsonb_build_array(content -> 0 -> 'kind', content -> 0 -> 'tag_key', content -> 0 -> 'current_value') AS question
FROM osmq_data.region_rows
WHERE table_name = 'findings';

-- Returns the open findings of other regions that report the same fault as finding under another id, as when two
-- extracts cut one street differently. As for reviews, two points on one way must also be near each other.
CREATE FUNCTION osmq_internal.find_overlapping_findings(finding osmq_internal.region_findings)
RETURNS SETOF osmq_internal.region_findings
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT * FROM osmq_internal.region_findings AS o
    WHERE
        o.members ?| array(SELECT jsonb_array_elements_text(finding.members))
        AND o.region <> finding.region AND o.finding_id <> finding.finding_id
        AND o.state = 'open' AND o.question = finding.question
        AND (
            o.content #>> '{0,shape,type}' <> 'Point' OR finding.content #>> '{0,shape,type}' <> 'Point'
            OR st_dwithin(st_geomfromgeojson(o.content #> '{0,geom}'), st_geomfromgeojson(finding.content #> '{0,geom}'), 3e-4)
        );
END;

-- Returns the copy that represents each of finding_ids. A fix counts unless a region with newer data still reports the
-- finding. An open finding yields to a larger one that has at least half of its members, unless one region reports both.
CREATE FUNCTION osmq_internal.select_finding_copies(finding_ids bigint[]) RETURNS SETOF osmq_internal.region_findings
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH copies AS (
        SELECT
            f AS finding,
            g.data_date < max(g.data_date) FILTER (WHERE f.state = 'open') OVER (PARTITION BY f.finding_id) AS is_outdated
        FROM osmq_internal.region_findings AS f
        INNER JOIN osmq_data.regions AS g ON g.name = f.region
        WHERE
            f.finding_id IN (SELECT unnest(finding_ids))
            AND f.content -> 0 ?& (SELECT osmq_internal.list_required_columns('osmq_data.findings'))
    ),

    selected AS (
        SELECT DISTINCT ON ((finding).finding_id) finding FROM copies
        ORDER BY
            (finding).finding_id ASC, ((finding).state = 'fixed' AND is_outdated IS NOT TRUE) DESC,
            (finding).state = 'open' DESC, (finding).is_private ASC, jsonb_array_length((finding).members) DESC,
            (finding).region ASC
    )

    SELECT (s.finding).* FROM selected AS s
    WHERE (s.finding).state <> 'open' OR NOT EXISTS (
        SELECT FROM osmq_internal.find_overlapping_findings(s.finding) AS o
        WHERE
            (NOT o.is_private, jsonb_array_length(o.members), (s.finding).region)
            > (NOT (s.finding).is_private, jsonb_array_length((s.finding).members), o.region)
            AND jsonb_array_length((s.finding).members) <= 2 * (
                SELECT count(*) FROM jsonb_array_elements_text((s.finding).members) AS m (member)
                WHERE o.members ? m.member
            )
            AND NOT EXISTS (
                SELECT FROM osmq_internal.region_findings AS b
                WHERE b.state = 'open' AND b.finding_id IN (o.finding_id, (s.finding).finding_id)
                GROUP BY b.region
                HAVING count(*) = 2
            )
    );
END;

-- Returns the ids whose selected copy can depend on the region's findings in pg_temp.received_rows.
CREATE FUNCTION osmq_internal.list_dependent_findings(region_name text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(f.finding_id || ARRAY(SELECT o.finding_id FROM osmq_internal.find_overlapping_findings(f) AS o))
        FROM osmq_internal.region_findings AS f
        WHERE f.region = region_name
            AND f.finding_id IN (SELECT row_id FROM pg_temp.received_rows WHERE table_name = 'findings')
    );
END
$$;

-- Replaces the findings with these ids by their selected copies. Their dates are those of this database's clock.
CREATE FUNCTION osmq_internal.merge_findings(finding_ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CREATE TEMPORARY TABLE merged_findings AS
    SELECT jsonb_build_array(c.content -> 0 || jsonb_build_object(
        'confidence', c.content -> 0 -> 'model_confidence',
        'first_seen', coalesce(f.first_seen, now()),
        'closed_at', CASE c.state WHEN f.state THEN f.closed_at WHEN 'open' THEN NULL ELSE now() END
    )) AS content
    FROM osmq_internal.select_finding_copies(finding_ids) AS c
    LEFT JOIN osmq_data.findings AS f USING (finding_id);
    DELETE FROM osmq_data.findings WHERE finding_id IN (SELECT unnest(finding_ids));
    EXECUTE osmq_internal.build_insert_statement('osmq_data.findings', 'TABLE pg_temp.merged_findings');
    DROP TABLE pg_temp.merged_findings;
    PERFORM osmq_internal.apply_review_feedback();
END
$$;

-- Replaces the objects in pg_temp.received_rows by their newest copies. Of one version, the longest is least clipped.
CREATE FUNCTION osmq_internal.merge_objects() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    t record;
    received_ids text := 'SELECT row_id FROM pg_temp.received_rows WHERE table_name = $1';
BEGIN
    FOR t IN SELECT * FROM osmq_internal.collected_tables WHERE table_name <> 'findings' LOOP
        EXECUTE format('DELETE FROM %s WHERE %I IN (%s)', t.table_oid, t.key_column, received_ids) USING t.table_name;
        EXECUTE osmq_internal.build_insert_statement(t.table_oid, format($sql$
            SELECT DISTINCT ON (row_id) content FROM osmq_data.region_rows
            WHERE table_name = $1 AND row_id IN (%s) AND content -> 0 ?& $2
            ORDER BY row_id, version DESC NULLS LAST, length(content::text) DESC, region
        $sql$, received_ids)) USING t.table_name, osmq_internal.list_required_columns(t.table_oid);
    END LOOP;
END
$$;

-- Applies pg_temp.received_rows to the region's copies, and merges what they affect.
CREATE FUNCTION osmq_internal.collect_region_rows(region_name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    finding_ids bigint[] := osmq_internal.list_dependent_findings(region_name);
    changed_count bigint;
BEGIN
    MERGE INTO osmq_data.region_rows AS r USING pg_temp.received_rows AS n
    ON r.table_name = n.table_name AND r.row_id = n.row_id AND r.region = region_name
    WHEN MATCHED AND n.content IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET version = n.version, content = n.content
    WHEN NOT MATCHED AND n.content IS NOT NULL THEN INSERT VALUES (n.table_name, n.row_id, region_name, n.version, n.content);
    GET DIAGNOSTICS changed_count = ROW_COUNT;
    -- Without statistics on a new region, the planner takes it for one row and chooses quadratic joins.
    IF changed_count > 1000 THEN
        ANALYZE osmq_data.region_rows (table_name, row_id, region);
    END IF;

    -- The region's new date can decide between a fixed and an open copy.
    finding_ids := finding_ids || osmq_internal.list_dependent_findings(region_name) || ARRAY(
        SELECT own.finding_id
        FROM osmq_internal.region_findings AS own
        INNER JOIN osmq_internal.region_findings AS other ON other.finding_id = own.finding_id AND other.region <> own.region
        WHERE own.region = region_name AND ARRAY[own.state, other.state] @> '{open,fixed}'
    );
    PERFORM osmq_internal.merge_findings(finding_ids);
    PERFORM osmq_internal.merge_objects();
    IF changed_count > 1000 THEN
        ANALYZE osmq_data.findings, osmq_data.nodes, osmq_data.points, osmq_data.ways, osmq_data.relations;
    END IF;
    PERFORM osmq_internal.mark_changed('regions');
END
$$;

-- A stage that ran in a collecting database would close the collected findings, and a map would replace their objects.
CREATE FUNCTION osmq_internal.reject_input_in_collection() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM osmq_data.regions) THEN
        RAISE 'this database collects regions, so it cannot have the input "%" itself.', NEW.input
        USING HINT = 'Add it to a region in the list of `osmq regions run`, or choose another database with --db.';
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER reject_input_in_collection BEFORE INSERT ON osmq_data.revisions
FOR EACH ROW WHEN (new.input <> 'regions') EXECUTE FUNCTION osmq_internal.reject_input_in_collection();
