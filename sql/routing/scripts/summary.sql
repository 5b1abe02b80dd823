SELECT
    format(
        'unconnected junctions: %s; islands: %s; one-way traps: %s',
        count(*) FILTER (WHERE kind = 'unconnected_junction'),
        count(*) FILTER (WHERE kind = 'routing_island'),
        count(*) FILTER (WHERE kind = 'oneway_trap')
    ) AS line
FROM osmq_data.findings
WHERE stage = 'routing' AND state = 'open';
