# Partitions, medians and quantiles.
