-- Selects the traces whose name, id or file name is `name`, or whose source is the file or directory `path`.
SELECT trace_id FROM osmq_data.traces
WHERE
    %(name)s IN (name, trace_id::text, regexp_replace(source, '^.*[/\\]', ''))
    OR source = %(path)s
    OR starts_with(replace(source, '\', '/'), replace(%(path)s, '\', '/') || '/');
