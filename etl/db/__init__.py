"""PostgreSQL, through SQLAlchemy Core: the engine, the tables, and every statement that pagecut runs."""
