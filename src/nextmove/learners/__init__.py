"""What is learned from labelled rows: encodings, linear models and trees."""
