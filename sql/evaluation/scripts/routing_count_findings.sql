SELECT w.highway_ways, f.findings, f.findings::float8 / nullif(w.highway_ways, 0) AS share
FROM
    (SELECT count(highway) AS highway_ways FROM osmq_data.ways) AS w,  -- noqa: ST05
    (SELECT count(*) AS findings FROM osmq_data.findings WHERE stage = 'routing' AND state = 'open') AS f;
