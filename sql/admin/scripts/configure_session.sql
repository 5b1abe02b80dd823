-- The search path holds PostGIS alone, wherever it was installed; osmq's own names are always qualified.
SELECT
    set_config('search_path', coalesce((
        SELECT extnamespace::regnamespace::text FROM pg_catalog.pg_extension
        WHERE extname = 'postgis'
    ), 'public'), FALSE) AS search_path,
    set_config('timezone', 'UTC', FALSE) AS timezone,
    set_config('datestyle', 'ISO', FALSE) AS datestyle,
    set_config('bytea_output', 'hex', FALSE) AS bytea_output,
    set_config('extra_float_digits', '1', FALSE) AS extra_float_digits,
    set_config('work_mem', '128MB', FALSE) AS work_mem,
    -- Every cursor is read to its end.
    set_config('cursor_tuple_fraction', '1', FALSE) AS cursor_tuple_fraction,
    -- An abandoned transaction must not block an unattended run.
    set_config('lock_timeout', '1min', FALSE) AS lock_timeout,
    -- A stage's transaction waits while its workers run. Keepalives release the batches of a lost machine.
    set_config('idle_in_transaction_session_timeout', '0', FALSE) AS idle_timeout,
    set_config('tcp_keepalives_idle', '60', FALSE) AS keepalives_idle,
    set_config('tcp_keepalives_interval', '10', FALSE) AS keepalives_interval,
    -- PostGIS functions are declared so costly that the planner would compile every small query.
    set_config('jit', 'off', FALSE) AS jit;
