"""File and terminal input and output."""
