"""The `full` recipe: a second opinion on the first pass, from an encoder tuned on the terminology."""
