-- needs: publish/tiles, results

CREATE OR REPLACE FUNCTION osmq.namesakes_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'namesakes') FROM (
        SELECT s.name, s.label, s.qid, s.probability, s.tag_status, osmq_internal.project_to_tile(s.geom, z, x, y) AS geom
        FROM (
            SELECT name, label, qid, probability, tag_status, geom FROM osmq.street_persons
            WHERE geom && (SELECT osmq_internal.get_tile_box(z, x, y))
            ORDER BY probability DESC, street_id ASC
            LIMIT 1500
        ) AS s
    ) AS t
);

CALL osmq_internal.declare_tiles('namesakes', 'The 1,500 streets on the tile that are most probably named after a person.');
