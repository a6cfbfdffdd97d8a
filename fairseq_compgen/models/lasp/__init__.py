"""LASP, the latent shift-reduce parser (Li et al., 2021). Each module names its section of the paper."""
