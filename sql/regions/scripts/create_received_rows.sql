DROP TABLE IF EXISTS pg_temp.received_rows;
CREATE TEMPORARY TABLE received_rows (LIKE osmq_internal.region_row, PRIMARY KEY (table_name, row_id)) ON COMMIT DROP;
