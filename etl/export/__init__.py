"""Rows out of PostgreSQL: exports of pages, and the results of users' own queries."""
