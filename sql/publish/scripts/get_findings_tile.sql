SELECT osmq.findings_tile(%(z)s, %(x)s, %(y)s, %(query)s::json) AS tile;
