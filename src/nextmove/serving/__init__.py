"""A model at work: over HTTP, as spamd, and as a pipe filter."""
