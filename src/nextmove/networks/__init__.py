"""Neural networks that turn a text or an image into a vector: finding, running and training them."""
