"""A note as sentences of tokens, and the vocabularies that mark phrases in them."""
