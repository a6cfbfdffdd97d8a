"""Pre-trained BART as a folder that fairseq can use."""
