"""Hugging Face encoders: loading, devices and batches. It knows nothing of concepts or patients.

This module imports no torch; the modules inside it do.
"""

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
