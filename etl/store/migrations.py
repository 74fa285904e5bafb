"""Applies the files of sql/migrations, in order and each once."""

from sqlalchemy import Connection, Engine, text

from etl.errors import PagecutError
from etl.paths import bundled


def migrate(engine: Engine) -> None:
    files = {file.stem: file for file in sorted((bundled("sql") / "migrations").glob("*.sql"))}
    with engine.begin() as connection:
        if _applied(connection) == files.keys():
            return
    with engine.begin() as connection:
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended('pagecut migrations', 0))"))
        if not connection.scalar(text("SELECT count(*) FROM pg_namespace WHERE nspname = 'pagecut'")):
            connection.execute(text("CREATE SCHEMA pagecut"))
        connection.execute(text("CREATE TABLE IF NOT EXISTS pagecut.migrations (name text PRIMARY KEY)"))
        applied = _applied(connection)
        if unknown := applied - files.keys():
            raise PagecutError(f"the database was migrated by a newer pagecut ({max(unknown)}); upgrade this one")
        for name, file in files.items():
            if name not in applied:
                connection.connection.cursor().execute(file.read_text(encoding="utf-8"))
                connection.execute(text("INSERT INTO pagecut.migrations VALUES (:name)"), {"name": name})


def _applied(connection: Connection) -> set[str]:
    if not connection.scalar(text("SELECT to_regclass('pagecut.migrations')")):
        return set()
    return set(connection.scalars(text("SELECT name FROM pagecut.migrations")))
