"""The SQLite database, a file per noun."""
