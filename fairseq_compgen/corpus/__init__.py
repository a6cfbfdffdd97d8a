"""Reading and writing pairs."""
