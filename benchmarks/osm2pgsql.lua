-- The objects that osmq stores with geometry, as an osm2pgsql flex style. The rest goes into its --slim tables.
local function define(name, kind, geometries)
    local columns = { { column = 'tags', type = 'jsonb' } }
    for column, type in pairs(geometries) do
        table.insert(columns, { column = column, type = type, projection = 4326 })
    end
    return osm2pgsql.define_table({ name = name, ids = { type = kind, id_column = 'osm_id' }, columns = columns })
end

local points = define('points', 'node', { geom = 'point' })
local lines = define('lines', 'way', { geom = 'linestring' })
local areas = define('areas', 'way', { geom = 'polygon' })
local relations = define('relations', 'relation', { geom = 'multipolygon' })

function osm2pgsql.process_node(object)
    points:insert({ tags = object.tags, geom = object:as_point() })
end

function osm2pgsql.process_way(object)
    if object.is_closed and not (object.tags.highway or object.tags.barrier) then
        areas:insert({ tags = object.tags, geom = object:as_polygon() })
    else
        lines:insert({ tags = object.tags, geom = object:as_linestring() })
    end
end

function osm2pgsql.process_relation(object)
    local is_area = object.tags.type == 'multipolygon' or object.tags.type == 'boundary'
    relations:insert({ tags = object.tags, geom = is_area and object:as_multipolygon() or nil })
end
