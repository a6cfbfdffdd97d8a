"""The models θ and the augmenter φ."""
