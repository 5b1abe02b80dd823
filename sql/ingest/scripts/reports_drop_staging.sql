DROP TABLE pg_temp.incoming_ids, pg_temp.written_ids;
