CREATE OR REPLACE VIEW osmq.road_features AS
SELECT
    way_id, length_m, nodes, straightness, maxspeed_kmh, lanes, width_m, oneway, oneway_tagged, bridge, tunnel,
    roundabout, name_length, name_has_number, ref_length, ref_number, has_wider_ref, surface, lit, sidewalk,
    cycle_or_bus_lane, restriction, slow_traffic, signposted, parking, size_limits, operated, notable, layered,
    sourced, rough, other_tags, buildings, close_buildings, nearest_building_m, mean_building_m2, homes,
    addressed_buildings, own_buildings, pois, bus_stops, own_addresses, signals, crossings, barriers,
    turning_places, give_ways, traffic_calming, entrances, exits, bus_routes, road_routes, cycle_routes,
    trail_routes, turn_restrictions, paths, land_use, street_m, street_ways, intersections, dead_ends, cut_off_m,
    cut_off_share, stroke_m, stroke_ways, stroke_side_roads, continued_ends, least_end_degree, most_end_degree,
    least_end_turn, most_end_turn, least_end_fork, most_end_fork, local_traffic, district_traffic, regional_traffic,
    traffic_rank,
    cardinality(array_positions(building_types, 'house')) AS house_buildings,
    cardinality(array_positions(building_types, 'apartments')) AS apartments_buildings,
    cardinality(array_positions(building_types, 'commercial')) AS commercial_buildings,
    cardinality(array_positions(building_types, 'office')) AS office_buildings,
    cardinality(array_positions(building_types, 'retail')) AS retail_buildings,
    cardinality(array_positions(building_types, 'university')) AS university_buildings,
    cardinality(array_positions(building_types, 'hotel')) AS hotel_buildings,
    cardinality(array_positions(building_types, 'hospital')) AS hospital_buildings,
    cardinality(array_positions(building_types, 'school')) AS school_buildings,
    cardinality(array_positions(building_types, 'outbuilding')) AS outbuilding_buildings,
    cardinality(array_positions(building_types, 'shop')) AS shop_buildings,
    cardinality(array_positions(building_types, 'supermarket')) AS supermarket_buildings,
    cardinality(array_positions(building_types, 'bridge')) AS bridge_buildings,
    cardinality(array_positions(building_types, 'industrial')) AS industrial_buildings,
    cardinality(array_positions(building_types, 'garage')) AS garage_buildings,
    length_m / (intersections + 1) AS junction_gap_m,
    length_m / nodes AS node_gap_m
FROM osmq_data.road_descriptions
INNER JOIN osmq_data.road_streets USING (way_id)
INNER JOIN osmq_data.road_network USING (way_id);

CALL osmq_internal.comment_on_view(
    'osmq.road_features', 'What is known of each road without looking at the class of any road.', VARIADIC ARRAY[
    'way_id', 'The OSM way.',
    'length_m', 'Its length.',
    'nodes', 'Its number of nodes.',
    'straightness', 'The distance between its ends over its length.',
    'maxspeed_kmh', 'Its speed limit.',
    'lanes', 'Its lanes.',
    'width_m', 'Its tagged width.',
    'oneway', '1 or -1 if one-way, 0 if not; never implied by its class.',
    'oneway_tagged', 'It has a oneway tag.',
    'bridge', 'It is a bridge.',
    'tunnel', 'It is a tunnel or a passage.',
    'roundabout', 'It is part of a roundabout.',
    'name_length', 'Letters in its name; 0 without one.',
    'name_has_number', 'Its name holds a digit.',
    'ref_length', 'Letters in its ref; 0 without one.',
    'ref_number', 'The number in its ref.',
    'has_wider_ref', 'It has a national or international ref.',
    'surface', '0 untagged, 1 unpaved, 2 paving stones or similar, 3 asphalt or concrete.',
    'lit', '1 lit, -1 unlit, 0 untagged.',
    'sidewalk', '1 with a sidewalk, -1 without, 0 untagged.',
    'cycle_or_bus_lane', 'It has tags on cycle or bus lanes.',
    'restriction', 'For cars: 0 open, 1 limited, 2 private or closed, 3 for farms and forestry.',
    'slow_traffic', '-1 closed to walkers or cyclists, 1 otherwise tagged for them, 0 untagged.',
    'signposted', 'It has destination or turn-lane tags.',
    'parking', 'It has tags on parking at its side.',
    'size_limits', 'It limits weight, height, width or lorries.',
    'operated', 'It has a toll or operator tag.',
    'notable', 'It has further names, a postcode or a Wikidata link.',
    'layered', 'It has a layer, level or covered tag.',
    'sourced', 'It has a source tag.',
    'rough', 'It has tags on smoothness, incline or difficulty.',
    'other_tags', 'Its number of tags, without those that restate a class.',
    'buildings', 'Buildings within 30 m.',
    'close_buildings', 'Buildings within 12 m.',
    'nearest_building_m', 'The distance to the nearest of them.',
    'mean_building_m2', 'Their mean footprint.',
    'homes', 'Those of them that are tagged as homes.',
    'addressed_buildings', 'Those with a street address.',
    'own_buildings', 'Those whose address names this road.',
    'pois', 'Points of interest within 25 m.',
    'bus_stops', 'Bus stops within 25 m.',
    'own_addresses', 'Address points within 25 m that name this road.',
    'signals', 'Traffic signals on it.',
    'crossings', 'Crossings on it.',
    'barriers', 'Gates and other barriers on it.',
    'turning_places', 'Turning circles and no-exit marks on it.',
    'give_ways', 'Stop and give-way signs on it.',
    'traffic_calming', 'Traffic calming on it.',
    'entrances', 'Entrances of buildings and car parks on it.',
    'exits', 'Numbered exits on it.',
    'bus_routes', 'Bus and tram routes along it.',
    'road_routes', 'Road routes along it.',
    'cycle_routes', 'Cycle routes along it.',
    'trail_routes', 'Hiking and mountain-bike routes along it.',
    'turn_restrictions', 'Turn restrictions that it is part of.',
    'paths', 'Footways and other paths that meet it.',
    'land_use', 'Around its middle: 1 other or wild, 2 farm, 3 homes, 4 shops, 5 industry, 6 amenity, 7 parking, 8 leisure.',
    'street_m', 'The length of its whole street.',
    'street_ways', 'The ways in that street.',
    'intersections', 'Its nodes with three or more arms.',
    'dead_ends', 'Its ends that meet no road.',
    'cut_off_m', 'The length of road that can be reached only through it.',
    'cut_off_share', 'The share of it that has no way round.',
    'stroke_m', 'The length of the chain of roads that continue it without a sharp turn.',
    'stroke_ways', 'The ways in that chain.',
    'stroke_side_roads', 'The side roads of that chain.',
    'continued_ends', 'Its ends at which another road carries straight on.',
    'least_end_degree', 'The arms at its quieter end.',
    'most_end_degree', 'The arms at its busier end.',
    'least_end_turn', 'The least turn, in degrees, needed to go on from its straighter end.',
    'most_end_turn', 'The same at its other end.',
    'least_end_fork', 'The sharpest angle with another road at its ends.',
    'most_end_fork', 'The same at its other end.',
    'local_traffic', 'Sampled betweenness on a log scale, over trips of a few blocks.',
    'district_traffic', 'The same over trips across a district.',
    'regional_traffic', 'The same over trips across a city.',
    'traffic_rank', 'The share of roads with less regional traffic.',
    'house_buildings', 'Buildings within 30 m with building=house.',
    'apartments_buildings', 'Buildings within 30 m with building=apartments.',
    'commercial_buildings', 'Buildings within 30 m with building=commercial.',
    'office_buildings', 'Buildings within 30 m with building=office.',
    'retail_buildings', 'Buildings within 30 m with building=retail.',
    'university_buildings', 'Buildings within 30 m with building=university.',
    'hotel_buildings', 'Buildings within 30 m with building=hotel.',
    'hospital_buildings', 'Buildings within 30 m with building=hospital.',
    'school_buildings', 'Buildings within 30 m with building=school.',
    'outbuilding_buildings', 'Buildings within 30 m with building=outbuilding.',
    'shop_buildings', 'Buildings within 30 m with building=shop.',
    'supermarket_buildings', 'Buildings within 30 m with building=supermarket.',
    'bridge_buildings', 'Buildings within 30 m with building=bridge.',
    'industrial_buildings', 'Buildings within 30 m with building=industrial.',
    'garage_buildings', 'Buildings within 30 m with building=garage.',
    'junction_gap_m', 'Its length per stretch between intersections.',
    'node_gap_m', 'Its length per node.'
]);
CALL osmq_internal.grant_analyst_select('osmq.road_features');

CREATE VIEW osmq_internal.paper_road_features AS
SELECT
    way_id, f.street_m, f.nodes, f.intersections, f.dead_ends, f.bridge, f.tunnel, f.maxspeed_kmh,
    f.oneway <> 0 AS oneway,
    f.house_buildings, f.apartments_buildings, f.commercial_buildings, f.office_buildings, f.retail_buildings,
    f.university_buildings, f.hotel_buildings, f.hospital_buildings, f.school_buildings, f.outbuilding_buildings,
    f.shop_buildings, f.supermarket_buildings, f.bridge_buildings, f.industrial_buildings, f.garage_buildings
FROM osmq.road_features AS f
INNER JOIN osmq_data.ways AS w USING (way_id)
WHERE w.highway NOT IN ('unclassified', 'track', 'road');

-- Each road's class, and the groups within which classes tend to agree. A confirmed finding corrects the class
-- that is learned from; a dismissed one vouches for it.
CREATE VIEW osmq_internal.road_labels AS
SELECT
    r.way_id,
    r.highway,
    CASE WHEN v.verdict = 'confirmed' THEN v.suggested_value ELSE r.highway END AS label,
    v.verdict,
    d.fold,
    coalesce(beginning.fold, d.fold) AS street_fold,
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
LEFT JOIN osmq_data.road_descriptions AS beginning ON s.street_id = beginning.way_id
LEFT JOIN osmq_internal.current_reviews AS v
    ON v.stage = 'roadtype' AND v.member = 'way/' || r.way_id AND r.highway = v.judged_value;

-- The cost of a metre in the search for through routes, from all that hints at a main road but its class.
CREATE VIEW osmq_internal.road_efforts AS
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
    * CASE WHEN bus_routes > 0 THEN 0.8 ELSE 1 END AS effort
FROM osmq_data.road_descriptions;
