"""Reading and writing files of pairs, and the prepared folder."""
