SELECT key, value, sum(usage_count)::integer AS usage_count FROM pg_temp.new_tag_usage
GROUP BY key, value
ORDER BY key, value;
