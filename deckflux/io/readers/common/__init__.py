"""What the readers share: what a reader is, and the columns, roles and row filters of tables."""
