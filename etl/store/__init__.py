"""PostgreSQL, and the store of files that lie between the stages."""
