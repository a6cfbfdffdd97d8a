"""What scripts/reproduce.sh runs and prints."""
