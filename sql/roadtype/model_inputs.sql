-- needs: features

-- Each road's label, folds and groups. The accepted value of a confirmed finding replaces the tagged class.
-- A dismissal changes no label, so it moves only the findings of its pattern.
CREATE VIEW osmq_internal.road_labels AS
SELECT
    r.way_id,
    r.highway,
    coalesce(v.suggested_value, r.highway) AS label,
    v.verdict IS NOT NULL AS is_confirmed,
    d.fold,
    coalesce(first_way.fold, d.fold) AS street_fold,
    CASE WHEN r.tags ? 'service' THEN 'service' WHEN r.tags ? 'tracktype' THEN 'track' END AS implied_class,
    d.roundabout,
    s.dead_ends,
    d.length_m,
    d.lon,
    d.lat,
    s.street_id,
    d.key_set,
    osmq.stable_id(d.key_set || ' ' || d.cell_id) AS local_key_set,
    d.ref,
    d.ref_pattern,
    d.first_word,
    d.last_word
FROM osmq.roads AS r
INNER JOIN osmq_data.road_descriptions AS d USING (way_id)
LEFT JOIN osmq_data.road_streets AS s USING (way_id)
LEFT JOIN osmq_data.road_descriptions AS first_way ON s.street_id = first_way.way_id
LEFT JOIN osmq_internal.current_reviews AS v
    ON v.stage = 'roadtype' AND v.verdict = 'confirmed'
        AND v.member = 'way/' || r.way_id AND r.highway = v.judged_value;

-- The relative cost of a meter in shortest-path searches, from the indicators of a main road other than its class.
CREATE VIEW osmq_internal.road_costs AS
SELECT
    way_id,
    length_m,
    oneway,
    CASE WHEN name_length > 0 THEN 1 ELSE 1.3 END
    * CASE WHEN ref_length > 0 THEN 0.65 ELSE 1 END
    * CASE WHEN restriction > 0 THEN 3 ELSE 1 END
    * CASE WHEN surface = 1 THEN 2 ELSE 1 END
    * CASE WHEN lanes >= 2 THEN 0.85 ELSE 1 END
    * CASE WHEN maxspeed_kmh > 55 THEN 0.7 ELSE 1 END
    * CASE WHEN bus_routes > 0 THEN 0.8 ELSE 1 END AS cost_per_meter
FROM osmq_data.road_descriptions;

-- The values that are aggregated into osmq_data.road_neighborhoods.
CREATE VIEW osmq_internal.road_neighborhood_inputs AS
SELECT
    way_id, length_m, maxspeed_kmh, lanes, restriction, surface, buildings, signals, bus_routes, dead_ends,
    junction_gap_m, stroke_m, cut_off_share, local_traffic, district_traffic, regional_traffic,
    name_length > 0 AS named,
    ref_length > 0 AS has_ref,
    oneway <> 0 AS oneway
FROM osmq.road_features;
