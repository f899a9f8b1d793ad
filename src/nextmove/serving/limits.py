"""How much a server takes, and how it says no."""

MOST_ROWS, MOST_SCORES = 10_000, 2_000_000  # of a request; scores are rows times classes
MOST_HEAD_BYTES = 32 << 10
MOST_CONNECTIONS = 900  # for a worker and a protocol
MOST_WAITING_BYTES = 512 << 20  # of all a worker's requests together
BACKLOG = 2048  # connections that wait to be accepted
IDLE_SECONDS = 65  # longer than proxies usually keep a connection


class Refusal(Exception):
    """A request that is not served, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
