"""The resumable runs that change the database."""
