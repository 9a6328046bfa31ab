"""The durable queue. The only package that imports DBOS."""
