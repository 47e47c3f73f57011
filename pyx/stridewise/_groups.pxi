# Ranks and unique values.
