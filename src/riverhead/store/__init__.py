"""Schema, migrations and queries: the only SQL against Riverhead's own database."""
