SELECT st_transform(st_geomfromtext(%(line)s, %(srid)s), 4326) AS geom;
