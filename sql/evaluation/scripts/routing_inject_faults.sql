-- `faults` has an array `rows` of osmq.evaluation.routing.fault_injection.InjectedFault.
CREATE TEMPORARY TABLE injected_faults ON COMMIT DROP AS
SELECT
    f.*,
    st_point(f.lon, f.lat, 4326) AS point,
    (SELECT max(node_id) FROM osmq_data.nodes) + row_number() OVER () AS node_id
FROM jsonb_to_recordset(%(faults)s::jsonb -> 'rows')
    AS f (fault_type text, way_id bigint, is_first_node boolean, lon float8, lat float8, oneway text);

INSERT INTO osmq_data.nodes (node_id, lon_e7, lat_e7)
SELECT node_id, lon * 1e7, lat * 1e7 FROM pg_temp.injected_faults;

UPDATE osmq_data.ways AS w
SET
    node_ids = CASE
        WHEN f.is_first_node THEN f.node_id || w.node_ids[2:] ELSE trim_array(w.node_ids, 1) || f.node_id
    END,
    line = st_multi(st_setpoint(st_geometryn(w.line, 1), CASE WHEN f.is_first_node THEN 0 ELSE -1 END, f.point))
FROM pg_temp.injected_faults AS f
WHERE w.way_id = f.way_id AND f.oneway IS NULL;

UPDATE osmq_data.ways AS w SET tags = w.tags || jsonb_build_object('oneway', f.oneway)
FROM pg_temp.injected_faults AS f
WHERE w.way_id = f.way_id AND f.oneway IS NOT NULL;
