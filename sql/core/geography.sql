-- Distances in metres, and the worldwide grid.

CREATE OR REPLACE FUNCTION osmq.length_m(geom geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_lengthspheroid(geom, 'SPHEROID["WGS 84",6378137,298.257223563]');

COMMENT ON FUNCTION osmq.length_m IS 'The length of a line in true metres.';

CREATE OR REPLACE FUNCTION osmq.box_around(geom geometry, metres float8) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_expand(
    geom, metres / 111000 / greatest(cosd(greatest(abs(st_ymin(geom)), abs(st_ymax(geom)))), 0.001), metres / 110500
);

COMMENT ON FUNCTION osmq.box_around IS
'A box with all that lies within some metres of a geometry, for && on an index. It does not reach across 180°.';

CREATE OR REPLACE FUNCTION osmq.in_metres(geom geometry, latitude float8) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_affine(
    geom, 111320 * cosd(latitude) / sqrt(1 - 0.00669438 * sind(latitude) ^ 2), 0, 0,
    111133 - 560 * cosd(2 * latitude), 0, 0
);

COMMENT ON FUNCTION osmq.in_metres IS
'Degrees scaled to metres as they are at one latitude: a fast flat map for comparing things a few kilometres apart.';

-- Rows of the grid are 1 km high. Each row is divided into cells 1 km wide, so polar rows have fewer cells.
CREATE FUNCTION osmq_internal.get_cells_per_degree(grid_row float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 111.195 * greatest(cosd((grid_row + 0.5) / 111.195 - 90), 0.0001);

CREATE OR REPLACE FUNCTION osmq.cell_id(lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor((lat + 90) * 111.195)::bigint * 100000
+ floor((lon + 180) * osmq_internal.get_cells_per_degree(floor((lat + 90) * 111.195)))::bigint;

COMMENT ON FUNCTION osmq.cell_id IS 'The cell of the worldwide 1 km grid in which a position lies.';

CREATE OR REPLACE FUNCTION osmq.cell_of(geom geometry) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq.cell_id((st_xmin(geom) + st_xmax(geom)) / 2, (st_ymin(geom) + st_ymax(geom)) / 2);

COMMENT ON FUNCTION osmq.cell_of IS 'The grid cell of an object: that of the middle of its bounding box.';

CREATE OR REPLACE FUNCTION osmq.cell_outline(cell_id bigint) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_makeenvelope(
    mod(cell_id, 100000) / osmq_internal.get_cells_per_degree(cell_id / 100000) - 180,
    (cell_id / 100000)::float8 / 111.195 - 90,
    least((mod(cell_id, 100000) + 1) / osmq_internal.get_cells_per_degree(cell_id / 100000) - 180, 180),
    (cell_id / 100000 + 1)::float8 / 111.195 - 90,
    4326
);

COMMENT ON FUNCTION osmq.cell_outline IS 'The square of a grid cell.';

CREATE OR REPLACE FUNCTION osmq.stable_id(identity text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || left(encode(sha256(textsend(identity)), 'hex'), 13))::bit(52)::bigint;

COMMENT ON FUNCTION osmq.stable_id IS 'A key below 2^52 that is the same for the same text in every database.';

CREATE OR REPLACE FUNCTION osmq.fold(cell_id bigint) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN mod(osmq.stable_id(cell_id::text), 5);

COMMENT ON FUNCTION osmq.fold IS 'The cross-validation fold of a grid cell or other group, from 0 to 4.';

CREATE OR REPLACE FUNCTION osmq.anchor(geom geometry) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN st_dimension(geom) = 1 THEN st_lineinterpolatepoint(st_geometryn(st_multi(geom), 1), 0.5)
    ELSE st_pointonsurface(geom)
END;

COMMENT ON FUNCTION osmq.anchor IS 'A point on an object at which to show it: halfway along a line, or inside an area.';

-- Returns the column or row of the block, a tenth of a degree wide, from which osmq.db.tiles builds tiles.
CREATE FUNCTION osmq_internal.get_block(degrees float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(degrees * 10);
