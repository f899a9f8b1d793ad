"""The most that the readers accept. Each is far above real use, so passing one means a wrong input."""

MOST_COLUMNS = 50_000
MOST_CLASSES = 5_000
MOST_CELL_BYTES = 64 << 20
MOST_MESSAGE_BYTES = 100 << 20
MOST_PIXELS = 150_000_000
MOST_ENCODED_WORDS = 20_000  # in a message; with more it is read as raw text
# A compressed file may grow this many times over, once it is past a size that does no harm.
MOST_EXPANSION = 500
HARMLESS_BYTES = 256 << 20

# The size of one batch of a stream.
BATCH_BYTES = 8 << 20
BATCH_ROWS = 50_000
BATCH_MESSAGES = 2_000
