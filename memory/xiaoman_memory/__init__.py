"""All that is durable, and all of the SQL."""
