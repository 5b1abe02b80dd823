DO $$
DECLARE
    mode text;
BEGIN
    FOREACH mode IN ARRAY '{car,bike,foot}'::text[] LOOP
        CALL osmq_internal.declare_legend(
            mode || '_rating', 'District quality: ' || mode, mode || '_rating', FALSE,
            'good', 'Good', '#0072b2',
            'fair', 'Fair', '#f0e442',
            'poor', 'Poor', '#d55e00',
            NULL, 'Unknown', '#b4b9bf'
        );
        CALL osmq_internal.declare_map_layer(mode || '_rating', 'districts', 'districts', 'fill');
    END LOOP;
END
$$;

CALL osmq_internal.declare_qgis_layer('district_quality', 'car_rating', 27);
CALL osmq_internal.declare_qgis_layer('grid_quality', 'car_rating', 28);
