"""Alembic runs this on the connection that `ledger.migrate` hands it."""

from alembic import context

from turnmeter.ledger.migrate import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True
)
with context.begin_transaction():
    context.run_migrations()
