"""fairseq's tasks `l2s2_augment` and `lasp`: their flags, data, training state and checkpoints."""
