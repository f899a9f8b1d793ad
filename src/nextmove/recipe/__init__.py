"""Plain data that says how to train, and its TOML form."""
