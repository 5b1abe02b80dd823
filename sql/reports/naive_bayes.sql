-- needs: labels
-- The published method: a spam filter over lemmas, with unforced or forced training.

CREATE OR REPLACE VIEW osmq.report_forced_terms AS
SELECT term FROM osmq_data.report_forced_terms;

CALL osmq_internal.comment_on_view(
    'osmq.report_forced_terms',
    'Terms that forced training removes from unreliable messages. The owner may INSERT and DELETE.',
    'term', 'A word or phrase, in any case and grammatical form.'
);
CALL osmq_internal.grant_analyst_select('osmq.report_forced_terms');

CREATE OR REPLACE FUNCTION osmq.without_stop_words(lemmas text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(
    SELECT w.word FROM unnest(string_to_array(lemmas, ' ')) AS w (word)
    WHERE ts_lexize('english_stem', w.word) <> '{}'
);

COMMENT ON FUNCTION osmq.without_stop_words IS 'The words of a lower-case text that are not English stop words.';

CREATE FUNCTION osmq_internal.stem_words(words text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(SELECT (ts_lexize('english_stem', w.word))[1] FROM unnest(words) AS w (word));

CREATE FUNCTION osmq_internal.remove_forced_terms(words text[]) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH message AS MATERIALIZED (SELECT osmq_internal.stem_words(words) AS stems),

    terms AS MATERIALIZED (
        SELECT osmq_internal.stem_words(osmq.without_stop_words(lower(term))) AS stems FROM osmq_data.report_forced_terms
    )

    SELECT array(
        SELECT w.word FROM unnest(words) WITH ORDINALITY AS w (word, seq)
        WHERE w.seq NOT IN (
            SELECT generate_series(p.seq, p.seq + cardinality(t.stems) - 1)
            FROM message AS m, terms AS t, unnest(array_positions(m.stems, t.stems[1])) AS p (seq)
            WHERE m.stems[p.seq:p.seq + cardinality(t.stems) - 1] = t.stems
        )
    );
END;

CREATE FUNCTION osmq_internal.list_report_words(report_ids bigint[], forced boolean) RETURNS TABLE (report_id bigint, words text[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT t.report_id, osmq.without_stop_words(coalesce(CASE WHEN forced THEN t.placeless_lemmas END, t.lemmas))
    FROM unnest(report_ids) AS i (report_id)
    INNER JOIN osmq_data.report_texts AS t USING (report_id)
    WHERE t.lemmas IS NOT NULL;
END;

-- Returns the log likelihood of a word in a class, with Laplace smoothing.
CREATE FUNCTION osmq_internal.compute_word_log_likelihood(word_count float8, class_word_count float8, vocabulary_size float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln((word_count + 1) / (class_word_count + vocabulary_size));

-- Returns the count of each word in each training message. Forced training removes place names, the forced terms, and
-- poisoning messages: credible ones that a leave-one-out model classifies as unreliable with a probability of 0.9.
CREATE FUNCTION osmq_internal.count_training_words(report_ids bigint[], forced boolean)
RETURNS TABLE (report_id bigint, verdict boolean, word text, word_count float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH word_counts AS MATERIALIZED (
        SELECT m.report_id, v.verdict, w.word, count(*)::float8 AS word_count
        FROM osmq_internal.list_report_words(report_ids, forced) AS m
        INNER JOIN osmq_internal.report_verdicts AS v USING (report_id)
        CROSS JOIN
            unnest(
                CASE WHEN forced AND NOT v.verdict THEN osmq_internal.remove_forced_terms(m.words) ELSE m.words END
            ) AS w (word)
        WHERE v.verdict IS NOT NULL
        GROUP BY m.report_id, v.verdict, w.word
    ),

    totals AS MATERIALIZED (
        SELECT
            coalesce(sum(word_count) FILTER (WHERE verdict), 0) AS credible,
            coalesce(sum(word_count) FILTER (WHERE NOT verdict), 0) AS unreliable,
            count(DISTINCT word) AS vocabulary_size,
            count(DISTINCT report_id) FILTER (WHERE verdict)::float8
            / (count(DISTINCT report_id) FILTER (WHERE NOT verdict) + 1) AS odds
        FROM word_counts
    ),

    leave_one_out AS (
        SELECT
            report_id, verdict, word_count,
            sum(word_count * verdict::int) OVER (PARTITION BY word) - word_count AS credible,
            sum(word_count * (NOT verdict)::int) OVER (PARTITION BY word) AS unreliable,
            sum(word_count) OVER (PARTITION BY report_id) AS length
        FROM word_counts
        WHERE forced
    ),

    poisoning AS (
        SELECT o.report_id
        FROM leave_one_out AS o, totals AS t
        WHERE o.verdict AND o.credible + o.unreliable > 0
        GROUP BY o.report_id, t.odds
        HAVING ln(t.odds) + sum(o.word_count * (
            osmq_internal.compute_word_log_likelihood(o.credible, t.credible - o.length, t.vocabulary_size)
            - osmq_internal.compute_word_log_likelihood(o.unreliable, t.unreliable, t.vocabulary_size)
        )) <= -ln(9)
    )

    SELECT * FROM word_counts
    WHERE word_counts.report_id NOT IN (SELECT p.report_id FROM poisoning AS p);
END;

CREATE FUNCTION osmq_internal.compute_word_log_odds(report_ids bigint[], forced boolean)
RETURNS TABLE (word text, credible float8, unreliable float8, log_odds float8, prior_log_odds float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH training AS MATERIALIZED (SELECT * FROM osmq_internal.count_training_words(report_ids, forced)),

    counts AS (
        SELECT word, sum(word_count * verdict::int) AS credible, sum(word_count * (NOT verdict)::int) AS unreliable
        FROM training
        GROUP BY word
    )

    SELECT
        word, credible, unreliable,
        osmq_internal.compute_word_log_likelihood(credible, sum(credible) OVER (), count(*) OVER ())
        - osmq_internal.compute_word_log_likelihood(unreliable, sum(unreliable) OVER (), count(*) OVER ()) AS log_odds,
        (
            SELECT ln((count(*) FILTER (WHERE m.verdict) + 1.0) / (count(*) FILTER (WHERE NOT m.verdict) + 1))
            FROM (SELECT DISTINCT t.report_id, t.verdict FROM training AS t) AS m
        )::float8 AS prior_log_odds
    FROM counts;
END;

CREATE OR REPLACE FUNCTION osmq.naive_bayes(training bigint[], judged bigint[], forced boolean)
RETURNS TABLE (report_id bigint, log_odds float8, credible boolean)
LANGUAGE sql STABLE SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH odds AS MATERIALIZED (SELECT * FROM osmq_internal.compute_word_log_odds(training, forced)),

    words AS (SELECT m.report_id, unnest(m.words) AS word FROM osmq_internal.list_report_words(judged, forced) AS m),

    messages AS (
        SELECT w.report_id, sum(o.log_odds) AS log_odds
        FROM words AS w
        INNER JOIN odds AS o USING (word)
        GROUP BY w.report_id
    ),

    combined AS (
        SELECT
            j.report_id,
            coalesce(m.log_odds, 0) + (SELECT coalesce(max(o.prior_log_odds), 0) FROM odds AS o) AS log_odds
        FROM unnest(judged) AS j (report_id)
        LEFT JOIN messages AS m USING (report_id)
    )

    SELECT report_id, log_odds, log_odds > ln(0.9 / 0.1) AS credible FROM combined;
END;

COMMENT ON FUNCTION osmq.naive_bayes IS
'The published filter, trained on the verdicts of some reports and applied to others: credible above 0.9. Owner only.';

CREATE OR REPLACE VIEW osmq.report_word_probabilities AS
SELECT
    d.deployment,
    t.forced,
    o.word,
    o.credible::bigint AS credible_uses,
    o.unreliable::bigint AS unreliable_uses,
    1 / (1 + exp(-o.log_odds)) AS probability
FROM
    (
        SELECT deployment, array_agg(report_id) AS report_ids FROM osmq_internal.report_verdicts
        WHERE verdict IS NOT NULL
        GROUP BY deployment
    ) AS d,
    (VALUES (FALSE), (TRUE)) AS t (forced),
    osmq_internal.compute_word_log_odds(d.report_ids, t.forced) AS o;

CALL osmq_internal.comment_on_view(
    'osmq.report_word_probabilities', 'The word table of the published Naive Bayes filter, from all verdicts so far.',
    'deployment', 'The deployment whose verdicts are counted.',
    'forced', 'Whether place names, forced terms and poisoning messages were removed first.',
    'word', 'A lemma.',
    'credible_uses', 'How often credible reports use it.',
    'unreliable_uses', 'How often unreliable reports use it.',
    'probability', 'That a report with this word is credible, if both kinds were equally common.'
);
