COMMENT ON SCHEMA osmq IS 'The views and functions of osmq. Build on these: they only ever gain columns.';
COMMENT ON SCHEMA osmq_data IS 'The tables of osmq. They change between releases.';
COMMENT ON SCHEMA osmq_internal IS 'Internal views and functions of osmq. Every upgrade rebuilds them.';

-- purpose is analyst, reviewer or tiles. Each database has its own roles, so that two teams on one server cannot read
-- each other's data.
CREATE FUNCTION osmq_internal.get_role_name(purpose text) RETURNS name
LANGUAGE sql STABLE
RETURN (current_database() || '_' || purpose)::name;

-- A role has only the privileges declared here. Views that hold only personal data are granted to no role.
CREATE TABLE osmq_internal.grants (purpose text NOT NULL, privilege text NOT NULL, object text NOT NULL);

CREATE PROCEDURE osmq_internal.declare_grant(purpose text, privilege text, object text)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.grants VALUES (purpose, privilege, object);
END;

CREATE PROCEDURE osmq_internal.grant_analyst_select(view regclass)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.grants VALUES ('analyst', 'SELECT', view), ('reviewer', 'SELECT', view);
END;

CREATE VIEW osmq_internal.analyst_views AS
SELECT object AS name FROM osmq_internal.grants
WHERE purpose = 'analyst' AND privilege = 'SELECT';

-- Returns true for the owner, unless the session has set osmq.hide_private_data, as exports do. It tests the session's
-- role, so a SECURITY DEFINER function does not change the result.
-- Filter a view with `WHERE NOT is_private OR (SELECT osmq_internal.can_read_private_data())`: that condition has no
-- per-row cost, so the planner evaluates it before any function that a reader adds.
CREATE FUNCTION osmq_internal.can_read_private_data() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN current_setting('osmq.hide_private_data', TRUE) IS DISTINCT FROM 'on' AND has_table_privilege(
    coalesce(nullif(current_setting('role'), 'none'), session_user)::name, 'osmq_data.reviews'::regclass, 'SELECT'
);

-- An error message can name input files, so only the owner reads it.
CREATE FUNCTION osmq_internal.redact_error(message text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE WHEN osmq_internal.can_read_private_data() THEN message ELSE 'Failed. The owner can read the message.' END;

-- Creates the role for role_purpose unless it exists, and grants it the declared privileges.
CREATE PROCEDURE osmq_internal.set_up_role(role_purpose text)
LANGUAGE plpgsql AS $$
DECLARE
    grantee name := osmq_internal.get_role_name(role_purpose);
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = grantee) THEN
        EXECUTE format('CREATE ROLE %I', grantee);
    END IF;
    -- A view that an earlier release granted may have become private.
    EXECUTE format('GRANT USAGE ON SCHEMA osmq TO %I;', grantee) || coalesce((
        SELECT string_agg(format('REVOKE ALL ON %s FROM %I;', c.oid::regclass, grantee), '')
        FROM osmq_data.installation AS i
        INNER JOIN pg_class AS c ON c.relnamespace = 'osmq'::regnamespace AND 'osmq.' || c.relname = ANY(i.public_names)
    ), '') || (
        SELECT string_agg(format('GRANT %s ON %s TO %I', privilege, object, grantee), ';')
        FROM osmq_internal.grants WHERE purpose = role_purpose
    );
END
$$;

-- The analysts' role always exists. The others are created when their URL is requested, and are updated here.
CREATE PROCEDURE osmq_internal.grant_to_analysts()
LANGUAGE plpgsql AS $$
DECLARE
    role_purpose text;
BEGIN
    FOR role_purpose IN
        SELECT DISTINCT purpose FROM osmq_internal.grants
        WHERE purpose = 'analyst' OR osmq_internal.get_role_name(purpose) IN (SELECT rolname FROM pg_roles)
    LOOP
        CALL osmq_internal.set_up_role(role_purpose);
    END LOOP;
EXCEPTION WHEN insufficient_privilege THEN
    NULL;  -- osmq works without the role; `osmq db url --analyst` says how to create it.
END
$$;

-- Comments on a view and its columns. column_comments alternates a column's name and its comment.
CREATE PROCEDURE osmq_internal.comment_on_view(view regclass, view_comment text, VARIADIC column_comments text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON VIEW %s IS %L', view, view_comment);
    FOR i IN 1..cardinality(column_comments) BY 2 LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', view, column_comments[i], column_comments[i + 1]);
    END LOOP;
END
$$;
