"""The HTTP service. It needs neither torch nor fairseq, and an export holds a copy of it."""
