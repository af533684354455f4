"""What takes an identifier's place."""
