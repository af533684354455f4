"""Models that learn a target from labelled notes. Importing this module imports no torch."""
