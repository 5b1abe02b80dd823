-- The procedures with which sql/STAGE/legends.sql declares how the web page, QGIS and GeoPackages display a stage.
-- Use Okabe and Ito's hues, which colour-blind readers can distinguish, and let a ramp run from light to dark.

CREATE TABLE osmq_internal.legends (
    legend text PRIMARY KEY,
    title text NOT NULL,
    field text NOT NULL,
    is_ramp boolean NOT NULL
);

CREATE TABLE osmq_internal.legend_classes (
    legend text NOT NULL REFERENCES osmq_internal.legends,
    seq integer GENERATED ALWAYS AS IDENTITY,
    value text,
    label text NOT NULL,
    color text NOT NULL CHECK (color ~ '^#[0-9a-f]{6}$')
);

-- Declares colours by the column `field`. `classes` repeats value, label and colour. A value is a comma-separated list
-- or, on a ramp, the lower bound. NULL matches all remaining features.
CREATE PROCEDURE osmq_internal.declare_legend(
    legend text, title text, field text, is_ramp boolean, VARIADIC classes text[]
)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.legends VALUES (legend, title, field, is_ramp);
    INSERT INTO osmq_internal.legend_classes (legend, value, label, color)
    SELECT legend, classes[i], classes[i + 1], classes[i + 2]
    FROM generate_series(1, cardinality(classes), 3) AS s (i);
END;

INSERT INTO osmq_internal.legends VALUES ('stage', 'Findings', 'stage', FALSE);

-- Declares a stage's label, and the colour of its findings.
CREATE PROCEDURE osmq_internal.declare_stage_style(stage text, label text, color text)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.legend_classes (legend, value, label, color) VALUES ('stage', stage, label, color);
END;

CREATE TABLE osmq_internal.map_layers (
    legend text PRIMARY KEY REFERENCES osmq_internal.legends,
    stage text NOT NULL,
    tile_layer text NOT NULL,
    layer_type text NOT NULL CHECK (layer_type IN ('line', 'fill', 'circle')),
    seq integer GENERATED ALWAYS AS IDENTITY
);

-- Adds osmq.TILE_LAYER_tile, coloured by `legend`, to the page's layer menu.
CREATE PROCEDURE osmq_internal.declare_map_layer(legend text, stage text, tile_layer text, layer_type text)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.map_layers VALUES (legend, stage, tile_layer, layer_type);
END;

CREATE TABLE osmq_internal.qgis_layer_options (
    view text PRIMARY KEY,
    legend text REFERENCES osmq_internal.legends,
    z_index integer NOT NULL,
    is_visible boolean NOT NULL,
    max_scale_denominator integer
);

-- Styles the view osmq.VIEW. A higher z_index is drawn on top: use about 70 for points, 50 for lines and 30 for areas.
-- A view with geometry that is not declared is grey and hidden, at 20.
CREATE PROCEDURE osmq_internal.declare_qgis_layer(
    view text, legend text, z_index integer, is_visible boolean DEFAULT FALSE,
    max_scale_denominator integer DEFAULT NULL
)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.qgis_layer_options VALUES (view, legend, z_index, is_visible, max_scale_denominator);
END;

CREATE TABLE osmq_internal.label_queues (
    stage text PRIMARY KEY,
    title text NOT NULL,
    noun text NOT NULL,
    id_field text NOT NULL
);

-- Adds a stage to the page's Label tab, with a button for each of Stage.label_choices. A click on a map feature with
-- the property `id_field` opens that item.
--
-- The stage defines osmq_internal.list_STAGE_label_queue(item_id bigint, max_rows integer) RETURNS SETOF jsonb: that
-- item or, for NULL, the unlabelled items in the order in which to label them. An item's key `display` holds `key` (the
-- id for Stage.store_labels), `score`, `title`, `facts` ([name, value] pairs), `shapes` (each with `geometry`, `color`,
-- `width` and optionally `caption`) and optionally `subtitle`, `text`, `label`, `predicted_label` and `bbox`.
CREATE PROCEDURE osmq_internal.declare_label_queue(stage text, title text, noun text, id_field text)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.label_queues VALUES (stage, title, noun, id_field);
END;

CALL osmq_internal.declare_qgis_layer('roads', NULL, 10, is_visible => TRUE);
CALL osmq_internal.declare_qgis_layer('buildings', NULL, 9, is_visible => TRUE, max_scale_denominator => 25000);
CALL osmq_internal.declare_qgis_layer('coverage', NULL, 0);
