-- needs: quality

-- Comments on the columns of compute_quality in view, and lets analysts read it.
CREATE PROCEDURE osmq_internal.declare_quality_view(view regclass, view_comment text, VARIADIC column_comments text[])
LANGUAGE plpgsql AS $$
DECLARE
    mode text;
BEGIN
    column_comments := column_comments || ARRAY[
        'road_km', 'The length of osmq.roads, clipped to the area.',
        'path_km', 'The length of osmq.paths, clipped to the area.',
        'area_km2', 'The size of the area.',
        'covered_share', 'The share of it that the loaded map covers.',
        'surface_share', 'The share of road_km that has a surface tag.',
        'maxspeed_share', 'The share of road_km that has a speed limit.',
        'fresh_share', 'The share of the roads and paths, by length, edited in the last three years; NULL without timestamps.',
        'buildings', 'The buildings, without garages, sheds, roofs and the like.',
        'address_share', 'The share of those with a house number or name, on the outline or on a node inside.',
        'protected_cycle_km', 'Cycleways, designated paths, and roads with a cycle track, by their centre line.',
        'painted_cycle_km', 'Roads with a cycle lane but no track, by their centre line.',
        'saturation', 'The share of road_km that was already mapped three years earlier; NULL without history.',
        'growth_share', 'The share of road_km that was first mapped in the last year; NULL without history.',
        'road_km_by_year', 'road_km by the year in which it was first mapped; NULL without history.'
    ];
    FOREACH mode IN ARRAY '{car,bike,foot}'::text[] LOOP
        column_comments := column_comments || ARRAY[
            mode || '_rating', 'good, fair, poor or unknown: whether the data suffices for routing by ' || mode || '.',
            mode || '_reason', 'The figures behind that rating.',
            mode || '_km', 'The roads and paths that the public may use by ' || mode || '.',
            mode || '_km_per_km2', 'That length per covered square kilometre.',
            mode || '_completeness', 'The mean of the attributes'' shares, as tagged.',
            mode || '_suggested_completeness', 'The same, with the value_suggestions whose probability is at least 0.8.',
            mode || '_main_share', 'The share of the length that is connected to the main network.',
            mode || '_dangling_ends', 'Ends that meet no other way, and that no tag and no edge of the map explains.',
            mode || '_errors_per_km', 'The sum of the confidence of the findings on this network, per kilometre.',
            mode || '_attributes', 'Per key: the km that need it, the share that has it, and the share with suggestions.'
        ];
    END LOOP;
    CALL osmq_internal.comment_on_view(view, view_comment, VARIADIC column_comments);
    CALL osmq_internal.grant_analyst_select(view);
END
$$;

CREATE OR REPLACE VIEW osmq.district_quality AS
SELECT d.district_id, d.name, d.admin_level, d.source, d.is_primary, q.*, d.geom
FROM osmq_data.districts AS d, osmq_internal.compute_quality(d.measures) AS q
WHERE d.source <> 'region';

CALL osmq_internal.declare_quality_view(
    'osmq.district_quality', 'How well each district is mapped for routing. ' || osmq_internal.get_rating_rule(),
    'district_id', 'The object_key of the boundary or place; for your own polygon, a hash of its name.',
    'name', 'Its name.',
    'admin_level', 'Its administrative level, if it is a boundary.',
    'source', 'boundary, place (the land nearest to a place, where whole boundaries are missing) or custom.',
    'is_primary', 'True for the districts that together cover the region once.',
    'geom', 'The outline.'
);

CREATE OR REPLACE VIEW osmq.grid_quality AS
SELECT p.cell_id, q.*, p.geom
FROM osmq_data.district_pieces AS p, osmq_internal.compute_quality(p.measures) AS q
WHERE p.is_cell AND p.measures ?| '{road,path,buildings}';

CALL osmq_internal.declare_quality_view(
    'osmq.grid_quality', 'The figures of district_quality for each 1 km cell that holds a road, a path or a building.',
    'cell_id', 'The cell of the worldwide grid, as in grid_activity.',
    'geom', 'The square.'
);

CREATE OR REPLACE VIEW osmq.district_history AS
SELECT h.district_id, h.name, h.data_date, q.*
FROM osmq_data.district_history AS h, osmq_internal.compute_quality(h.measures) AS q;

CALL osmq_internal.declare_quality_view(
    'osmq.district_history', 'The figures of district_quality after each refresh that changed them: one row per day of data.',
    'district_id', 'As in district_quality; 0 is the whole region.',
    'name', 'Its name at that time.',
    'data_date', 'The date of the map, or of the refresh if the map has none.'
);

-- The districts that the listing, the layer and the report show by default: the user's own, or else the primary ones.
CREATE VIEW osmq_internal.default_districts AS
SELECT * FROM osmq.district_quality
WHERE CASE WHEN (SELECT bool_or(d.source = 'custom') FROM osmq_data.districts AS d) THEN source = 'custom' ELSE is_primary END;

CREATE VIEW osmq_internal.region_quality AS
SELECT q.* FROM osmq_data.districts AS d, osmq_internal.compute_quality(d.measures) AS q
WHERE d.source = 'region';
