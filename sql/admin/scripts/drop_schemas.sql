-- No CASCADE: whatever someone else put into the public schema stops this.
DROP SCHEMA IF EXISTS osmq_analysis;
DROP SCHEMA osmq;
DROP SCHEMA osmq_internal;
DROP SCHEMA osmq_data;

DO $$
BEGIN
    DELETE FROM public.layer_styles WHERE f_table_schema = 'osmq' AND description = 'osmq ' || md5(styleqml::text);
EXCEPTION WHEN undefined_table OR insufficient_privilege THEN
    NULL;
END
$$;
