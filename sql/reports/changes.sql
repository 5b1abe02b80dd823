-- Selects the reports that a refresh processes. Every lookup uses an index and a limit, so that its cost does not grow
-- with the number of stored reports.

-- Returns all of the deployment's reports if max_rows is NULL.
CREATE FUNCTION osmq_internal.list_newest_reports(deployment_name text, max_rows integer)
RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT report_id FROM osmq_data.reports
    WHERE deployment = deployment_name
    ORDER BY coalesce(reported_at, loaded_at) DESC, report_id DESC
    LIMIT max_rows;
END;

-- Returns the new and edited reports, or all with is_full, in the order of deployment and time.
CREATE FUNCTION osmq_internal.list_changed_reports(is_full boolean)
RETURNS TABLE (seq bigint, report_id bigint, deployment_index bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        row_number() OVER (ORDER BY deployment, coalesce(reported_at, loaded_at), report_id) AS seq,
        report_id,
        dense_rank() OVER (ORDER BY deployment) AS deployment_index
    FROM osmq_data.reports
    WHERE is_full OR report_id = any(array(
        SELECT c.report_id FROM osmq_data.report_changes AS c
        WHERE c.is_claimed AND c.kind = 'report'
    ));
END;

-- Returns the reports of the same deployments that precede, are among or follow the `ids` in time: about 5,000 each.
CREATE FUNCTION osmq_internal.list_contemporary_reports(ids bigint[]) RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH timed AS NOT MATERIALIZED (
        SELECT report_id, deployment, coalesce(reported_at, loaded_at) AS effective_at FROM osmq_data.reports
    ),

    periods AS (
        SELECT deployment, min(effective_at) AS first_at, max(effective_at) AS last_at, count(*) AS report_count
        FROM timed
        WHERE report_id = any(ids)
        GROUP BY deployment
    )

    SELECT n.report_id
    FROM periods AS p
    CROSS JOIN LATERAL (
        (
            SELECT t.report_id FROM timed AS t
            WHERE t.deployment = p.deployment AND t.effective_at < p.first_at
            ORDER BY t.effective_at DESC, t.report_id DESC
            LIMIT 2500
        )
        UNION ALL
        (
            SELECT t.report_id FROM timed AS t
            WHERE t.deployment = p.deployment AND t.effective_at BETWEEN p.first_at AND p.last_at
            ORDER BY t.effective_at DESC, t.report_id DESC
            LIMIT 2000 + p.report_count
        )
        UNION ALL
        (
            SELECT t.report_id FROM timed AS t
            WHERE t.deployment = p.deployment AND t.effective_at > p.last_at
            ORDER BY t.effective_at, t.report_id
            LIMIT 500
        )
    ) AS n;
END;

-- Returns the reports with the same words as one of the `ids`.
CREATE FUNCTION osmq_internal.list_identical_reports(ids bigint[]) RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT report_id FROM osmq_data.report_texts
    WHERE text_hash = any(array(
        SELECT t.text_hash FROM osmq_data.report_texts AS t
        WHERE t.report_id = any(ids)
    ));
END;

-- Returns up to 100 reports whose stored features have exactly the given `point`.
CREATE FUNCTION osmq_internal.list_colocated_reports(deployment_name text, point geometry)
RETURNS TABLE (report_id bigint, similar_group bigint, default_point boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT f.report_id, f.similar_group, f.default_point
    FROM osmq_data.report_features AS f
    WHERE
        f.geom && point AND st_asbinary(f.geom) = st_asbinary(point) AND f.placed_by IS NULL
        AND deployment_name = (
            SELECT r.deployment FROM osmq_data.reports AS r
            WHERE r.report_id = f.report_id
        )
    LIMIT 100;  -- noqa: AM09
END;

-- Returns the reports whose duplicate_of or default_point can depend on the reports with the `ids`.
CREATE FUNCTION osmq_internal.list_dependent_reports(ids bigint[]) RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT report_id FROM osmq_internal.list_identical_reports(ids)
    UNION
    SELECT c.report_id
    FROM osmq_data.reports AS r
    CROSS JOIN LATERAL osmq_internal.list_colocated_reports(r.deployment, r.geom) AS c
    WHERE r.report_id = any(ids) AND NOT c.default_point;
END;

-- Returns the changed reports of a deployment, and at most max_rows of those that an earlier model scored. Of these
-- it prefers the incidents of the changed reports, then the reports that are read first, then the oldest scores.
CREATE FUNCTION osmq_internal.list_outdated_reports(deployment_name text, max_rows integer)
RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH changed AS (
        SELECT report_id FROM osmq_data.reports
        WHERE deployment = deployment_name AND report_id = any(array(
            SELECT c.report_id FROM osmq_data.report_changes AS c
            WHERE c.is_claimed
        ))
    ),

    outdated AS NOT MATERIALIZED (
        SELECT report_id, model_version FROM osmq_data.report_scores
        WHERE deployment = deployment_name AND model_version < (
            SELECT d.model_version FROM osmq_data.report_deployments AS d
            WHERE d.deployment = deployment_name
        )
    ),

    preferred AS (
        (
            SELECT report_id FROM osmq_data.report_incidents
            WHERE incident_id = any(array(
                SELECT i.incident_id FROM osmq_data.report_incidents AS i
                WHERE i.report_id = any(array(SELECT c.report_id FROM changed AS c))
            ))
            ORDER BY report_id
            LIMIT max_rows / 5
        )
        UNION
        (
            SELECT report_id FROM osmq_data.report_scores
            WHERE ask_rank IS NOT NULL
            ORDER BY ask_rank, report_id
            LIMIT max_rows / 5
        )
        UNION
        (
            SELECT report_id FROM osmq_data.report_scores
            ORDER BY priority DESC NULLS LAST, report_id ASC
            LIMIT max_rows / 5
        )
        UNION
        SELECT report_id FROM osmq_internal.list_newest_reports(deployment_name, max_rows / 5)
    ),

    candidates AS (
        SELECT report_id, -1 AS model_version FROM outdated
        WHERE report_id = any(array(SELECT p.report_id FROM preferred AS p))
        UNION ALL
        (
            SELECT report_id, model_version FROM outdated
            ORDER BY model_version, report_id
            LIMIT max_rows
        )
    )

    SELECT report_id FROM changed
    UNION
    (
        SELECT report_id FROM candidates
        GROUP BY report_id
        ORDER BY min(model_version), report_id
        LIMIT max_rows
    );
END;
