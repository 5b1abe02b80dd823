"""Store the streets' other name tags, and several persons per link."""

from alembic import op

revision = "0018_street_evidence"
down_revision = "0017_report_triage"


def upgrade() -> None:
    op.execute("""
        UPDATE osmq_data.wikidata_persons SET birth_century = -1 WHERE birth_century = 0;

        ALTER TABLE osmq_data.streets ADD name_tags jsonb NOT NULL DEFAULT '{}';

        ALTER TABLE osmq_data.street_candidates
            ADD source_key text NOT NULL DEFAULT 'name',
            ADD part_index smallint NOT NULL DEFAULT 0,
            ADD part_count smallint NOT NULL DEFAULT 0;

        ALTER TABLE osmq_data.street_links ADD qids bigint[], ALTER rank DROP NOT NULL;
        UPDATE osmq_data.street_links AS k SET qids = array(
            SELECT c.qid FROM osmq_data.street_candidates AS c WHERE c.street_id = k.street_id AND c.rank = k.rank
        );
        ALTER TABLE osmq_data.street_links ALTER qids SET NOT NULL;
    """)
