-- The columns are described in sql/roadtype/.

CREATE TABLE osmq_data.road_junctions (
    way_id bigint NOT NULL,
    seq integer NOT NULL,
    node_id bigint NOT NULL,
    degree integer NOT NULL,
    along real NOT NULL,
    bearing_back real,
    bearing_on real
);
CREATE INDEX road_junctions_way ON osmq_data.road_junctions (way_id);

CREATE TABLE osmq_data.road_descriptions (
    way_id bigint PRIMARY KEY,
    cell_id bigint NOT NULL,
    lon double precision NOT NULL,
    lat double precision NOT NULL,
    key_set bigint NOT NULL,
    fold smallint NOT NULL,
    ref bigint, ref_pattern bigint, first_word bigint, last_word bigint,
    length_m real, nodes integer, straightness real,
    maxspeed_kmh real, lanes smallint, width_m real, oneway smallint, oneway_tagged boolean, bridge boolean,
    tunnel boolean, roundabout boolean, name_length integer, name_has_number boolean, ref_length integer,
    ref_number real, has_wider_ref boolean, surface smallint, lit smallint, sidewalk smallint,
    cycle_or_bus_lane boolean, restriction smallint, slow_traffic smallint, signposted boolean, parking boolean,
    size_limits boolean, operated boolean, notable boolean, layered boolean, sourced boolean, rough boolean,
    other_tags integer,
    buildings integer, close_buildings integer, nearest_building_m real, mean_building_m2 real, homes integer,
    addressed_buildings integer, own_buildings integer, building_types text[],
    pois integer, bus_stops integer, own_addresses integer, signals integer, crossings integer, barriers integer,
    turning_places integer, give_ways integer, traffic_calming integer, entrances integer, exits integer,
    bus_routes integer, road_routes integer, cycle_routes integer, trail_routes integer, turn_restrictions integer,
    paths integer, land_use smallint
);

CREATE TABLE osmq_data.road_streets (
    way_id bigint PRIMARY KEY,
    street_id bigint NOT NULL,
    street_m real, street_ways integer, intersections integer, dead_ends integer
);
CREATE INDEX road_streets_street ON osmq_data.road_streets (street_id);

CREATE TABLE osmq_data.road_network (
    way_id bigint PRIMARY KEY,
    continues_way_ids bigint[] NOT NULL,
    cut_off_m real, cut_off_share real, stroke_m real, stroke_ways integer, stroke_side_roads real,
    continued_ends smallint, least_end_degree real, most_end_degree real, least_end_turn real, most_end_turn real,
    least_end_fork real, most_end_fork real, local_traffic real, district_traffic real, regional_traffic real,
    traffic_rank real
);

CREATE TABLE osmq_data.road_scores (
    way_id bigint PRIMARY KEY,
    highway text NOT NULL,
    predicted text NOT NULL,
    probability real NOT NULL,
    -- The likeliest class other than the tagged one, where a model prefers it.
    suggested text,
    suggested_probability real,
    suspicion real
);
