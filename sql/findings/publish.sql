-- needs: findings, feedback

-- Returns the default impact of an error on an object with these tags: its place in the road hierarchy, or its
-- prominence.
CREATE FUNCTION osmq_internal.estimate_impact(tags jsonb) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    CASE replace(tags ->> 'highway', '_link', '')
        WHEN 'motorway' THEN 1 WHEN 'trunk' THEN 1 WHEN 'primary' THEN 0.9 WHEN 'secondary' THEN 0.75
        WHEN 'tertiary' THEN 0.6 WHEN 'unclassified' THEN 0.4 WHEN 'residential' THEN 0.4 WHEN 'road' THEN 0.4
    END,
    CASE
        WHEN tags ->> 'place' IN ('city', 'town', 'village', 'suburb', 'island') THEN 0.8
        WHEN tags ?| '{wikidata,wikipedia}' THEN 0.6
        WHEN tags ? 'name' THEN 0.4
        ELSE 0.2
    END
);

-- Returns true once every edited object is gone or has another value for the edited key. For a finding without edits,
-- the same must hold for every OSM object among its members, and tag_key.
CREATE FUNCTION osmq_internal.has_subject_changed(finding osmq_data.findings) RETURNS boolean
LANGUAGE sql STABLE
RETURN (
    SELECT bool_and(o.tags IS NULL OR (e.key IS NOT NULL AND o.tags ->> e.key IS DISTINCT FROM e.old_value))
    FROM (
        SELECT osm_type, osm_id, key, old_value FROM osmq_internal.unnest_edits(finding.edits)
        UNION ALL
        SELECT osm_type, osm_id, finding.tag_key, finding.current_value
        FROM osmq_internal.unnest_members(finding.members)
        WHERE finding.edits = '[]'
    ) AS e, osmq_internal.get_object_tags(e.osm_type, e.osm_id) AS o (tags)
);

-- Returns the ids of the stage's findings whose fault is gone from the map: those whose subject has changed, and
-- those in the optional view osmq_internal.STAGE_fixed. An object that only left the loaded area is not fixed.
CREATE FUNCTION osmq_internal.find_fixed_findings(stage_name text, finding_ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    fixed_view regclass := to_regclass(format('osmq_internal.%I', stage_name || '_fixed'));
    declared_ids bigint[] := '{}';
BEGIN
    IF fixed_view IS NOT NULL AND finding_ids <> '{}' THEN
        EXECUTE format('SELECT ARRAY(SELECT finding_id FROM %s WHERE finding_id = ANY($1))', fixed_view)
        INTO declared_ids USING finding_ids;
    END IF;
    RETURN QUERY
    SELECT f.finding_id FROM osmq_data.findings AS f
    WHERE f.finding_id = ANY(finding_ids)
        AND (f.finding_id IN (SELECT unnest(declared_ids)) OR osmq_internal.has_subject_changed(f))
        AND (osmq.is_covered(f.geom) OR osmq_internal.get_object_tags(f.osm_type, f.osm_id) IS NOT NULL);
END
$$;

-- Returns the subjects whose findings can differ from the stored ones, if only changed_members were scored again. It
-- needs the optional view osmq_internal.STAGE_subjects (subject, members), and otherwise returns NULL for all subjects.
CREATE FUNCTION osmq_internal.list_changed_subjects(stage_name text, changed_members text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    subjects_view regclass := to_regclass(format('osmq_internal.%I', stage_name || '_subjects'));
    subjects text[];
BEGIN
    IF subjects_view IS NOT NULL AND changed_members IS NOT NULL THEN
        EXECUTE format($query$
            SELECT coalesce(array_agg(subject), '{}')
            FROM (SELECT subject, members FROM osmq_data.findings WHERE stage = $1 AND state = 'open') AS f
            FULL JOIN %s AS s USING (subject)
            WHERE (f.members @> s.members AND f.members <@ s.members) IS NOT TRUE
                OR EXISTS (SELECT FROM unnest(s.members) AS m (member) WHERE m.member = ANY($2))
        $query$, subjects_view) INTO subjects USING stage_name, changed_members;
    END IF;
    RETURN subjects;
END
$$;

-- Copies the rows of the view osmq_internal.STAGE_findings with these subjects (NULL: all) into
-- pg_temp.reported_findings, whose columns are the contract.
CREATE FUNCTION osmq_internal.collect_reported_findings(findings_view regclass, subjects text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    unknown_kind text;
BEGIN
    CREATE TEMPORARY TABLE reported_findings (
        finding_id bigint GENERATED ALWAYS AS (osmq_internal.compute_finding_id(kind, subject, current_value)) STORED,
        kind text NOT NULL, subject text NOT NULL, members text[] NOT NULL, confidence real NOT NULL,
        reason text NOT NULL, evidence jsonb NOT NULL, shape geometry NOT NULL,
        osm_type text, osm_id bigint, name text, tag_key text, current_value text, suggested_value text,
        edits jsonb, impact real, pattern text, is_private boolean NOT NULL DEFAULT FALSE
    );
    EXECUTE format(
        'INSERT INTO pg_temp.reported_findings (%s) SELECT * FROM %s WHERE $1 IS NULL OR subject = ANY($1)',
        osmq_internal.list_column_names(findings_view), findings_view
    ) USING subjects;
    ANALYZE pg_temp.reported_findings (finding_id);
    SELECT kind INTO unknown_kind FROM pg_temp.reported_findings WHERE kind NOT IN (SELECT kind FROM osmq.finding_kinds);
    IF FOUND THEN
        RAISE '% reports the kind %, which osmq_internal.declare_kind has not declared', findings_view, unknown_kind;
    END IF;
END
$$;

-- Replaces the stage's open findings with the rows of its view. The others become fixed or withdrawn.
-- changed_members lists the objects that were scored again, unless all were.
CREATE FUNCTION osmq_internal.publish_findings(stage_name text, changed_members text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    view_name text := format('osmq_internal.%I', stage_name || '_findings');
    subjects text[] := osmq_internal.list_changed_subjects(stage_name, changed_members);
    unreported_ids bigint[];
BEGIN
    IF to_regclass(view_name) IS NULL AND stage_name NOT IN (SELECT stage FROM osmq.finding_kinds) THEN
        RETURN;
    END IF;
    PERFORM osmq_internal.collect_reported_findings(view_name::regclass, subjects);

    unreported_ids := ARRAY(
        SELECT finding_id FROM osmq_data.findings
        WHERE stage = stage_name AND state <> 'fixed'
            AND (subjects IS NULL OR subject = ANY(subjects) OR state = 'withdrawn' AND members && changed_members)
        EXCEPT SELECT finding_id FROM pg_temp.reported_findings
    );
    UPDATE osmq_data.findings SET (state, closed_at) = ('fixed', now())
    WHERE finding_id = ANY(ARRAY(SELECT osmq_internal.find_fixed_findings(stage_name, unreported_ids)));
    UPDATE osmq_data.findings SET (state, closed_at) = ('withdrawn', now())
    WHERE finding_id = ANY(unreported_ids) AND state = 'open';

    INSERT INTO osmq_data.findings AS f (
        finding_id, stage, kind, subject, members, osm_type, osm_id, name, tag_key, current_value, suggested_value,
        model_confidence, confidence, impact, edits, pattern, is_private, reason, evidence, geom, shape
    )
    SELECT DISTINCT ON (r.finding_id)
        r.finding_id, stage_name, r.kind, r.subject, m.members, r.osm_type, r.osm_id, r.name, r.tag_key,
        r.current_value, r.suggested_value, r.confidence, r.confidence,
        coalesce(r.impact, osmq_internal.estimate_impact(osmq_internal.get_object_tags(r.osm_type, r.osm_id))),
        coalesce(r.edits, osmq_internal.build_member_edits(m.members, r.tag_key, r.current_value, r.suggested_value)),
        coalesce(r.pattern, concat_ws(' ', r.tag_key, r.current_value, r.suggested_value)),
        r.is_private, r.reason, r.evidence, osmq.anchor(r.shape), r.shape
    FROM pg_temp.reported_findings AS r,
        coalesce(substring(r.subject, '^([a-z]+/-?[0-9]+)#'), r.subject) AS s (member),
        array_prepend(s.member, array_remove(r.members, s.member)) AS m (members)
    ORDER BY r.finding_id, r.confidence DESC, r.reason
    ON CONFLICT (finding_id) DO UPDATE
    SET (
        members, osm_type, osm_id, name, tag_key, suggested_value, model_confidence, confidence, impact, edits, pattern,
        is_private, reason, evidence, geom, shape, state, closed_at
    ) = (
        excluded.members, excluded.osm_type, excluded.osm_id, excluded.name, excluded.tag_key, excluded.suggested_value,
        excluded.confidence, excluded.confidence, excluded.impact, excluded.edits, excluded.pattern,
        excluded.is_private, excluded.reason, excluded.evidence, excluded.geom, excluded.shape, 'open', NULL
    )
    -- After a diff nearly all rows are unchanged, and an updated row is inserted into every index again.
    WHERE (
        f.members, f.osm_type, f.osm_id, f.name, f.suggested_value, f.model_confidence, f.impact, f.edits, f.pattern,
        f.is_private, f.reason, f.evidence, f.shape, f.state
    ) IS DISTINCT FROM (
        excluded.members, excluded.osm_type, excluded.osm_id, excluded.name, excluded.suggested_value,
        excluded.confidence, excluded.impact, excluded.edits, excluded.pattern, excluded.is_private, excluded.reason,
        excluded.evidence, excluded.shape, 'open'
    );

    DROP TABLE pg_temp.reported_findings;
    PERFORM osmq_internal.apply_review_feedback();
    IF changed_members IS NULL THEN
        ANALYZE osmq_data.findings;
    END IF;
END
$$;
