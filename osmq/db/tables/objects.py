"""The indexes for tag queries on osmq.objects. They are partial, so the stages' queries keep their plans."""

from sqlalchemy import Index, text

from osmq.db.tables.map import points, relations, ways

for _table in (points, ways, relations):
    Index(f"{_table.name}_tags", _table.c.tags, postgresql_using="gin", postgresql_where=text("tags <> '{}'::jsonb"))
