"""The fairseq task and its parts."""
