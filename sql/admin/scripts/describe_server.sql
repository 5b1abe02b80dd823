SELECT
    current_database() AS name,
    current_user AS role,
    current_setting('server_version_num')::integer / 10000 AS major_version,
    current_setting('server_encoding') AS encoding,
    has_database_privilege(current_database(), 'CREATE') AS can_create,
    (
        SELECT coalesce(installed_version, default_version) FROM pg_available_extensions
        WHERE name = 'postgis'
    ) AS postgis;
