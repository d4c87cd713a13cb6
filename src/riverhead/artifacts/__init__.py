"""dbt's files, command line and environment, read into domain types."""
