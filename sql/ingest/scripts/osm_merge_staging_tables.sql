CALL osmq_internal.merge_reloaded_rows('nodes', '{node_id}');
CALL osmq_internal.merge_reloaded_rows('points', '{node_id}');
CALL osmq_internal.merge_reloaded_rows('ways', '{way_id}');
CALL osmq_internal.merge_reloaded_rows('relations', '{relation_id}');
CALL osmq_internal.merge_reloaded_rows('relation_members', '{relation_id,seq}');

-- A snapshot stages no history rows, and so empties these tables.
CALL osmq_internal.merge_reloaded_rows('node_history', '{node_id,version}');
CALL osmq_internal.merge_reloaded_rows('way_history', '{way_id,version}');
CALL osmq_internal.merge_reloaded_rows('relation_history', '{relation_id,version}');
