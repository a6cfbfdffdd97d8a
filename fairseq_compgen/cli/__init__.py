"""The compgen command, one module a subcommand."""
