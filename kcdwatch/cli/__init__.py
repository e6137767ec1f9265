"""Options, output and exit status. Commands import their work late, so that start-up is quick."""
