"""From a trained model to scored n-best lists, in the data set's own words."""
