"""One self-contained HTML page that shows why the models of some runs fail."""
