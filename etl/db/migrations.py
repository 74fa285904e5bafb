"""Applies the files of sql/migrations, in order and each once."""

import logging
import re

from sqlalchemy import Column, Connection, MetaData, Table, Text, func, inspect, select
from sqlalchemy.schema import CreateSchema

from etl.errors import PagecutError
from etl.paths import bundled
from etl.settings.collections import SHARED_SCHEMA

log = logging.getLogger(__name__)

# The files are written for the default collection. These are the ways in which they name its schema.
_SCHEMA_NAME = re.compile(r"\bpagecut(?=\.[\w%]|'::regnamespace| TO )")


def migrate(connection: Connection, schema: str = SHARED_SCHEMA) -> None:
    """Apply what is missing in one transaction. The connection must have none open, and the schema on its path."""
    migrations = Table("migrations", MetaData(), Column("name", Text, primary_key=True), schema=schema)
    files = {file.stem: file for file in sorted((bundled("sql") / "migrations").glob("*.sql"))}
    with connection.begin():
        if _applied(connection, migrations) == files.keys():
            return
    with connection.begin():
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended("pagecut migrations", 0))))
        if not inspect(connection).has_schema(schema):  # IF NOT EXISTS would need the right to create one
            connection.execute(CreateSchema(schema))
        migrations.create(connection, checkfirst=True)
        applied = _applied(connection, migrations)
        if unknown := applied - files.keys():
            raise PagecutError(f"the database was migrated by a newer pagecut ({max(unknown)}); upgrade this one")
        for name in sorted(files.keys() - applied):
            log.info("Applying the migration %s", name)
            script = _SCHEMA_NAME.sub(schema, files[name].read_text(encoding="utf-8"))
            connection.exec_driver_sql(script, execution_options={"no_parameters": True})
            connection.execute(migrations.insert().values(name=name))


def _applied(connection: Connection, migrations: Table) -> set[str]:
    if not connection.scalar(select(func.to_regclass(migrations.fullname))):
        return set()
    return set(connection.scalars(select(migrations.c.name)))
