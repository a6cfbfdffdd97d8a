"""The architecture `encoder`: a small pre-trained encoder, a tagger of values, and a decoder that points at words."""
