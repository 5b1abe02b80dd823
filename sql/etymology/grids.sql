-- Returns the great-circle distance. Unlike st_distancesphere, it constructs no geometry.
CREATE FUNCTION osmq_internal.compute_distance_km(lon1 float8, lat1 float8, lon2 float8, lat2 float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 12742 * asin(0.9999999 * sqrt(
    sin(radians(lat1 - lat2) / 2) ^ 2 + cos(radians(lat1)) * cos(radians(lat2)) * sin(radians(lon1 - lon2) / 2) ^ 2
));

-- Returns the id of a half-degree cell, the range within which a person counts as local. It is never 0.
CREATE FUNCTION osmq_internal.compute_coarse_cell_id(lon float8, lat float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(2 * lat + 182)::integer * 1000 + mod(floor(2 * lon + 1080)::integer, 720);

-- Streets are neighbors in a row-major grid of about 300 m. Returns the difference between the ids of two of its cells.
CREATE FUNCTION osmq_internal.compute_street_cell_offset(row_offset bigint, column_offset bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN row_offset * 1000000 + column_offset;

CREATE FUNCTION osmq_internal.compute_street_cell_id(lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq_internal.compute_street_cell_offset(
    floor((lat + 90) * 370)::bigint, floor((lon + 180) * 370 * cosd(round(lat)))::bigint
);
