"""The most that the readers accept. Each is far above real use, so passing one means a wrong input.

Rows are limited by memory alone: see memory.py.
"""

MOST_COLUMNS = 50_000
MOST_CLASSES = 5_000
MOST_CELL_BYTES = 64 << 20
MOST_MESSAGE_BYTES = 100 << 20
MOST_PIXELS = 150_000_000
MOST_ENCODED_WORDS = 20_000  # in a message; with more it is read as raw text

# The size of one batch of a stream.
BATCH_BYTES = 8 << 20
BATCH_ROWS = 50_000
BATCH_CELLS = 2_000_000
BATCH_MESSAGES = 2_000
