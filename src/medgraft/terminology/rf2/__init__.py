"""SNOMED CT's Release Format 2: reading releases, and writing deltas and test releases."""
