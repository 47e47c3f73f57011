# Searches in sorted arrays.
