"""Terminal, HTML, JSON and CSV output of a computed report."""
