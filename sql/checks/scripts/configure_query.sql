SELECT
    set_config('search_path', 'osmq, ' || current_setting('search_path'), TRUE) AS search_path,
    set_config('cursor_tuple_fraction', '1', TRUE) AS cursor_tuple_fraction,
    set_config('statement_timeout', %(timeout_ms)s::text, TRUE) AS statement_timeout;
