-- Every public view with geometry, and all that sql/publish/templates/ needs to write its style.
CREATE VIEW osmq_internal.qgis_layers AS
SELECT
    v.relname::text AS view,
    coalesce(o.z_index, 20) AS z_index,
    obj_description(v.oid, 'pg_class') AS description,
    array(
        SELECT a.attname::text FROM pg_attribute AS a
        WHERE a.attrelid = v.oid AND a.attname <> 'geom'
        ORDER BY a.attnum
    ) AS column_names,
    postgis_typmod_type(g.atttypmod) AS geometry_type,
    substring(postgis_typmod_type(g.atttypmod), 'Point|Line|Polygon') AS geometry_class,
    coalesce(o.is_visible, FALSE) AS is_visible,
    o.max_scale_denominator,
    'osmq.' || v.relname IN (SELECT a.name FROM osmq_internal.analyst_views AS a) AS is_shared,
    v.oid IN (SELECT t.tgrelid FROM pg_trigger AS t WHERE t.tgname = 'review') AS is_reviewable,
    osmq_internal.list_verdicts() AS verdicts,
    l.field AS legend_field,
    l.is_ramp,
    (SELECT jsonb_agg(c ORDER BY c.seq) FROM osmq_internal.legend_classes AS c WHERE c.legend = o.legend) AS classes
FROM pg_class AS v
INNER JOIN pg_attribute AS g ON g.attrelid = v.oid AND g.attname = 'geom'
LEFT JOIN osmq_internal.qgis_layer_options AS o ON o.view = v.relname
LEFT JOIN osmq_internal.legends AS l ON l.legend = o.legend
WHERE
    v.relnamespace = to_regnamespace('osmq') AND g.atttypmod <> -1  -- A layer has one geometry type.
    AND 'osmq.' || v.relname IN (SELECT unnest(i.public_names) FROM osmq_data.installation AS i);

-- Writes `styles`, QML by view name, to the table in which QGIS looks for default styles. A style that a user has
-- edited no longer matches the hash in its description, and is kept.
CREATE PROCEDURE osmq_internal.store_layer_styles(styles jsonb)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF to_regclass('public.layer_styles') IS NULL THEN
        CREATE TABLE public.layer_styles (
            id serial PRIMARY KEY, f_table_catalog varchar, f_table_schema varchar, f_table_name varchar,
            f_geometry_column varchar, stylename text, styleqml xml, stylesld xml, useasdefault boolean,
            description text, owner varchar(63) DEFAULT current_user, ui xml, update_time timestamp DEFAULT now(),
            type varchar, r_raster_column varchar
        );
        GRANT SELECT ON public.layer_styles TO public;
    END IF;
    DELETE FROM public.layer_styles WHERE f_table_schema = 'osmq' AND description = 'osmq ' || md5(styleqml::text);
    INSERT INTO public.layer_styles (
        f_table_catalog, f_table_schema, f_table_name, f_geometry_column, stylename, styleqml, useasdefault,
        description, type
    )
    SELECT current_database(), 'osmq', view, 'geom', 'osmq', qml, TRUE, 'osmq ' || md5(qml::text), geometry_class
    FROM osmq_internal.qgis_layers, cast(styles ->> view AS xml) AS s (qml)
    WHERE NOT EXISTS (
        SELECT FROM public.layer_styles AS e
        WHERE (e.f_table_catalog, e.f_table_schema, e.f_table_name) = (current_database(), 'osmq', view)
            AND (e.useasdefault OR e.stylename = 'osmq')
    );
EXCEPTION WHEN insufficient_privilege OR invalid_schema_name OR undefined_column OR feature_not_supported THEN
    NULL;  -- The schema public is not writable, or the server lacks XML support. An exported project embeds its styles.
END
$$;
