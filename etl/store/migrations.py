"""Applies the files of sql/migrations, in order and each once."""

from etl.errors import PagecutError
from etl.paths import bundled
from etl.store.connection import Connection


def migrate(connection: Connection) -> None:
    files = {file.stem: file for file in sorted((bundled("sql") / "migrations").glob("*.sql"))}
    with connection:
        if _applied(connection) == files.keys():
            return
    with connection:
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('pagecut migrations', 0))")
        if not connection.value("SELECT count(*) FROM pg_namespace WHERE nspname = 'pagecut'"):
            connection.execute("CREATE SCHEMA pagecut")
        connection.execute("CREATE TABLE IF NOT EXISTS pagecut.migrations (name text PRIMARY KEY)")
        applied = _applied(connection)
        if unknown := applied - files.keys():
            raise PagecutError(f"the database was migrated by a newer pagecut ({max(unknown)}); upgrade this one")
        for name, file in files.items():
            if name not in applied:
                connection.execute(file.read_text(encoding="utf-8"))
                connection.execute("INSERT INTO pagecut.migrations VALUES (%s)", [name])


def _applied(connection: Connection) -> set[str]:
    if not connection.value("SELECT to_regclass('pagecut.migrations')"):
        return set()
    return set(connection.values("SELECT name FROM pagecut.migrations"))
