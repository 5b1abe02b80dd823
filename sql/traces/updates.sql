-- needs: usage, infrastructure
-- Updates the stored results in proportion to what changed. The row of trace_statistics is absent until the results of
-- a full refresh are stored.

-- The slices whose prediction is missing, or may differ from their label.
CREATE VIEW osmq_internal.outdated_slices AS
SELECT m.slice_id
FROM osmq_data.trace_matches AS m
LEFT JOIN osmq_data.trace_predictions AS p USING (slice_id)
LEFT JOIN osmq_data.trace_labels AS l USING (slice_id)
WHERE p.labelled IS DISTINCT FROM FALSE OR l.slice_id IS NOT NULL;

-- Analyzes the tables with these names, unless row_count is a small part of the first one.
CREATE FUNCTION osmq_internal.analyze_trace_tables(table_names text[], row_count bigint) RETURNS void
LANGUAGE plpgsql SET default_statistics_target = 10 AS $$
BEGIN
    IF 10 * row_count > (SELECT reltuples FROM pg_class WHERE oid = ('osmq_data.' || table_names[1])::regclass) THEN
        EXECUTE 'ANALYZE osmq_data.' || array_to_string(table_names, ', osmq_data.');
    END IF;
END
$$;

-- Marks the edges of trace_ids, and of the other exports of their recordings.
CREATE FUNCTION osmq_internal.mark_usage_outdated(trace_ids bigint[]) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    WITH RECURSIVE exports (trace_id) AS (
        SELECT unnest(trace_ids) AS trace_id
        WHERE EXISTS (SELECT FROM osmq_data.trace_statistics)
        UNION
        SELECT d.other_trace_id FROM exports INNER JOIN osmq_data.trace_duplicates AS d USING (trace_id)
    )

    INSERT INTO osmq_data.trace_outdated_edges
    SELECT DISTINCT unnest(m.edge_ids) AS edge_id
    FROM osmq_data.trace_slices AS s
    INNER JOIN osmq_data.trace_matches AS m USING (slice_id)
    WHERE s.trace_id = any(array(SELECT exports.trace_id FROM exports));
END;

CREATE FUNCTION osmq_internal.delete_trace_matches(trace_ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    slice_ids constant bigint[] := ARRAY(SELECT slice_id FROM osmq_data.trace_slices WHERE trace_id = ANY(trace_ids));
BEGIN
    PERFORM osmq_internal.mark_usage_outdated(trace_ids);
    DELETE FROM osmq_data.trace_matches WHERE slice_id = ANY(slice_ids);
    DELETE FROM osmq_data.trace_anomaly_segments WHERE slice_id = ANY(slice_ids);
    DELETE FROM osmq_data.trace_predictions WHERE slice_id = ANY(slice_ids);
    DELETE FROM osmq_data.trace_error_indicators WHERE slice_id = ANY(slice_ids);
END
$$;

-- Computes the missing indicators, or all if the range of a measure changed.
CREATE FUNCTION osmq_internal.update_error_indicators() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    minima float8[];
    maxima float8[];
BEGIN
    SELECT
        ARRAY[min(abs(li::float8 - 1)), min(ade), min(alignment), min(dtw), min(fd)],
        ARRAY[max(abs(li::float8 - 1)), max(ade), max(alignment), max(dtw), max(fd)]
    INTO minima, maxima FROM osmq_data.trace_matches;
    IF NOT EXISTS (SELECT FROM osmq_data.trace_statistics WHERE (measure_minima, measure_maxima) = (minima, maxima)) THEN
        DELETE FROM osmq_data.trace_error_indicators;
        UPDATE osmq_data.trace_statistics SET (measure_minima, measure_maxima) = (minima, maxima);
    END IF;
    -- Two rows without an id give the scaling its range.
    WITH measures AS (
        SELECT slice_id, li::float8, ade::float8, alignment::float8, dtw::float8, fd::float8
        FROM osmq_data.trace_matches AS m
        WHERE NOT EXISTS (SELECT FROM osmq_data.trace_error_indicators AS e WHERE e.slice_id = m.slice_id)
        UNION ALL
        SELECT NULL, 1 + b.limits[1], b.limits[2], b.limits[3], b.limits[4], b.limits[5]
        FROM (VALUES (minima), (maxima)) AS b (limits)
    )
    INSERT INTO osmq_data.trace_error_indicators
    SELECT e.id, e.error_indicator
    FROM (
        SELECT array_agg(slice_id), array_agg(li), array_agg(ade), array_agg(alignment), array_agg(dtw), array_agg(fd)
        FROM measures
    ) AS m (ids, li, ade, alignment, dtw, fd), osmq.error_indicators(m.ids, m.li, m.ade, m.alignment, m.dtw, m.fd) AS e
    WHERE e.id IS NOT NULL;
END
$$;

-- Updates the usage of the outdated edges, or of all edges in a full refresh. It writes only the rows that changed, as
-- each new row is also added to the spatial index.
CREATE FUNCTION osmq_internal.update_way_usage(is_full boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    outdated_ids bigint[] := CASE WHEN NOT is_full THEN ARRAY(SELECT DISTINCT edge_id FROM osmq_data.trace_outdated_edges) END;
BEGIN
    DELETE FROM osmq_data.trace_outdated_edges;
    IF outdated_ids = '{}' THEN
        RETURN;
    END IF;
    CREATE TEMPORARY TABLE current_usage AS
    SELECT * FROM osmq_internal.compute_way_usage(NULL, NULL, NULL, NULL, 'UTC', outdated_ids);
    ANALYZE pg_temp.current_usage (usage_id);

    DELETE FROM osmq_data.way_usage AS u
    WHERE (is_full OR u.edge_id = ANY(outdated_ids)) AND NOT EXISTS (
        SELECT FROM pg_temp.current_usage AS c WHERE c.usage_id = u.usage_id AND c::text = u::text
    );
    INSERT INTO osmq_data.way_usage SELECT * FROM pg_temp.current_usage ON CONFLICT DO NOTHING;
    DELETE FROM osmq_data.trace_edges AS e
    WHERE e.edge_id = ANY(outdated_ids) AND e.edge_id NOT IN (SELECT c.edge_id FROM pg_temp.current_usage AS c)
        AND (SELECT count(*) FROM osmq_data.trace_matches AS m WHERE m.edge_ids @> ARRAY[e.edge_id]) = 0;
    PERFORM osmq_internal.analyze_trace_tables('{way_usage}', count(*)) FROM pg_temp.current_usage;
    DROP TABLE pg_temp.current_usage;
END
$$;

CREATE FUNCTION osmq_internal.update_trace_results() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    is_full constant boolean := NOT EXISTS (SELECT FROM osmq_data.trace_statistics);
BEGIN
    IF is_full THEN
        INSERT INTO osmq_data.trace_statistics (is_left_hand_traffic) VALUES (osmq_internal.is_left_hand_traffic());
    END IF;
    PERFORM osmq_internal.update_error_indicators();
    PERFORM osmq_internal.update_way_usage(is_full);
END
$$;
