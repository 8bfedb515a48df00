"""The benchmark: `parts` holds what is measured, the other modules how."""
