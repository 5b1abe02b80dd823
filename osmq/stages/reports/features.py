"""Extracts each report's urgency, duplicates, mentions and lemmas, and stores its features and its incident."""

from functools import partial
from itertools import chain

import numpy as np
from sqlalchemy import delete

from osmq.db import Database, Keys, batches
from osmq.db.database import rows_to_columns
from osmq.db.tables import reports as tables
from osmq.db.tables.state import models
from osmq.stages.reports import deployments, incidents
from osmq.stages.reports.text.corpus import Corpus, join_titles
from osmq.stages.reports.text.duplicates import Fingerprints, compute_text_hashes, group_similar_texts
from osmq.stages.reports.text.lemmas import Lemmatizer
from osmq.stages.reports.text.mentions import MentionFinder, NameIndex
from osmq.stages.reports.text.urgency import score_urgency

# The fingerprints of this many reports are in memory together.
_GROUPING_BATCH_SIZE = 500_000
_TEXT_TABLES = tables.report_texts, tables.report_mentions
_NAMES_VIEW = "osmq_internal.distinct_report_names"


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    """Do nothing: workers read only the table `reports`, which the ingest has committed."""


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    """Process the new and edited reports, or all if many are new or an input of every report has changed."""
    [counts] = db.execute_script("reports/claim_changes")
    is_full = (
        not changed_inputs.isdisjoint({"map", "gazetteer", "code", "settings"})
        or counts["changed_count"] >= deployments.MAX_INCREMENTAL_FRACTION * counts["scored_count"]
    )
    if not (is_full or counts["changed_count"]):
        return
    changed = db.read_columns("osmq_internal.list_changed_reports", arguments=[is_full])
    report_ids = changed["report_id"]
    keys = None if is_full else report_ids
    if is_full:
        db.materialize_view(tables.report_sought_names, _NAMES_VIEW)
        # train_model fits the statistics that are absent.
        db.execute(delete(models).filter_by(stage="reports"))
    # An edited report's former duplicates need another original.
    former_ids = None if is_full else deployments.select_ids(db, "list_identical_reports", report_ids)
    for table in (*_TEXT_TABLES, tables.report_groups, tables.report_incidents):
        db.delete_rows(table, keys)
    for ids in batches.split_keys(report_ids, _GROUPING_BATCH_SIZE):
        _analyze_and_group_texts(db, np.sort(ids), has_context=not is_full or len(ids) < len(report_ids))
    for table in (*_TEXT_TABLES, tables.report_groups):
        db.analyze_table(table, keys)
    if former_ids is not None:
        keys = np.union1d(former_ids, deployments.select_ids(db, "list_dependent_reports", report_ids))
    db.execute_script("reports/store_features", ids=keys)
    db.analyze_table(tables.report_features, keys)
    for ids in np.split(report_ids, np.flatnonzero(np.diff(changed["deployment_index"])) + 1):
        incidents.assign_incidents(db, ids)
    db.analyze_table(tables.report_incidents, keys)


def update_edited_features(db: Database, since_edit_count: int) -> list[int]:
    """Update the reports that mention an old or new name of an edited road or place. Return their ids."""
    edited_names = db.execute_script("reports/list_edited_names", since_edit_count=since_edit_count)
    if not edited_names:
        return []
    db.materialize_view(tables.report_sought_names, _NAMES_VIEW, [row["name"] for row in edited_names])
    id_lists = [row["report_ids"] for row in edited_names]
    if new_names := [row["name"] for row in edited_names if row["is_new"]]:
        search_batch = partial(_find_mentioning_reports, _read_name_index(db, new_names))
        id_batches = batches.split_keys(_read_report_ids(db), deployments.BATCH_SIZE)
        id_lists += batches.run_batches(db, "reports: searching for new names", search_batch, id_batches)
    if report_ids := sorted(set(chain.from_iterable(id_lists))):
        for table in _TEXT_TABLES:
            db.delete_rows(table, report_ids)
        _analyze_texts(db, np.array(report_ids))
        db.execute_script("reports/store_features", ids=report_ids)
    return report_ids


def _read_report_ids(db: Database) -> np.ndarray:
    return db.read_columns(tables.reports, columns=["report_id"])["report_id"]


def _read_name_index(db: Database, names: Keys = None) -> NameIndex:
    columns = db.read_columns(tables.report_sought_names, names)
    return NameIndex.from_names(columns["name"], columns["is_road"])


def _find_mentioning_reports(index: NameIndex, db: Database, _: batches.StagingWriter, ids: np.ndarray) -> list[int]:
    finder = MentionFinder(index)
    reports = db.read_columns(tables.reports, ids, ["report_id", "unmasked", "unmasked_location"])
    return [int(report_id) for report_id, *texts in zip(*reports.values(), strict=True) if finder.find_mentions(*texts)]


def _analyze_texts(db: Database, report_ids: np.ndarray) -> list[Fingerprints]:
    """Insert the rows of _TEXT_TABLES for the sorted `report_ids`."""
    analyze_batch = partial(_analyze_batch, _read_name_index(db))
    id_batches = batches.split_keys(report_ids, deployments.BATCH_SIZE)
    return batches.run_batches(db, "reports: analysing text", analyze_batch, id_batches, _TEXT_TABLES)


def _analyze_and_group_texts(db: Database, report_ids: np.ndarray, has_context: bool) -> None:
    """With `has_context`, a report can join the group of an identical or contemporary report that is stored."""
    fingerprints, group_ids = _analyze_texts(db, report_ids), report_ids
    if has_context:
        identical_ids = np.setdiff1d(deployments.select_ids(db, "list_identical_reports", report_ids), report_ids)
        contemporary_ids = deployments.select_ids(db, "list_contemporary_reports", report_ids)
        context_ids = np.union1d(identical_ids[: deployments.BATCH_SIZE], contemporary_ids)
        context = db.read_columns(tables.report_groups, context_ids)
        if len(context["report_id"]):
            texts = db.read_columns(tables.reports, context["report_id"], ["title", "description"])
            fingerprints.insert(0, Fingerprints.from_corpus(Corpus.from_reports(*texts.values())))
            group_ids = np.concatenate([context["similar_group"], report_ids])
    group_ids = group_ids[group_similar_texts(fingerprints)][-len(report_ids) :]
    db.copy_rows(tables.report_groups, {"report_id": report_ids, "similar_group": group_ids})


def _analyze_batch(index: NameIndex, db: Database, writer: batches.StagingWriter, ids: np.ndarray) -> Fingerprints:
    column_names = "report_id", "category", "title", "description", "location", "unmasked", "unmasked_location"
    reports = db.read_columns(tables.reports, ids, column_names)
    finder, lemmatizer = MentionFinder(index), Lemmatizer()
    mention_rows, lemma_rows = [], []
    for report_id, _, title, description, location, *unmasked_texts in zip(*reports.values(), strict=True):
        mentions = finder.find_mentions(*unmasked_texts)
        for seq, mention in enumerate(mentions):
            mention_rows.append((report_id, mention.name, seq, mention.in_location, mention.road_state))
        lemmas = lemmatizer.lemmatize_report(title, description, location)
        names = {mention.surface_form for mention in mentions}
        lemma_rows.append((lemmas, lemmatizer.remove_names(lemmas, names) if lemmas and names else None))

    texts = join_titles(reports["title"], reports["description"])
    corpus = Corpus.from_texts(texts)
    urgencies, urgency_reasons = score_urgency(texts, reports["category"])
    text_columns = {
        "report_id": ids,
        "text_hash": compute_text_hashes(corpus),
        "urgency": urgencies,
        "urgency_reasons": urgency_reasons,
        **rows_to_columns(["lemmas", "placeless_lemmas"], lemma_rows),
    }
    writer.copy_rows(tables.report_texts, text_columns)
    writer.copy_rows(tables.report_mentions, rows_to_columns(tables.report_mentions.columns.keys(), mention_rows))
    return Fingerprints.from_corpus(corpus)
