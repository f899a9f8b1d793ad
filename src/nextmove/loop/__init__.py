"""The steps of the development loop as functions: the Python API."""
