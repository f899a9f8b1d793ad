"""A server's metrics, in memory that its workers share, and in Prometheus's text format."""

from bisect import bisect_left
from itertools import accumulate
from multiprocessing.sharedctypes import RawArray

INTERFACES, OUTCOMES = ("http", "spamd"), ("ok", "refused", "failed")
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)
TOTALS = {
    "rows": "Rows scored.",
    "flagged_rows": "Rows given the positive class, of two.",
    "batches": "Calls of the model.",
    "feedback_rows": "Rows of feedback received.",
    "unlogged_rows": "Rows that the log could not take.",
    "failed_loads": "Promoted models that could not be loaded.",
}
_NAMES = [
    *TOTALS,
    *("run", "ready", "seconds"),
    *(f"{interface} {outcome}" for interface in INTERFACES for outcome in OUTCOMES),
]
_PLACES = {name: place for place, name in enumerate(_NAMES)}
_WIDTH = len(_NAMES) + len(SECONDS) + 1


class Counters:
    """Each worker writes only its own row, so there is no lock."""

    def __init__(self, workers: int) -> None:
        self._cells = RawArray("d", workers * _WIDTH)
        self._start = 0

    def claim(self, worker: int) -> None:
        self._start = worker * _WIDTH

    def add(self, name: str, amount: float = 1) -> None:
        self._cells[self._start + _PLACES[name]] += amount

    def set(self, name: str, value: float) -> None:
        self._cells[self._start + _PLACES[name]] = value

    def each(self, name: str) -> list[float]:
        return list(self._cells[_PLACES[name] :: _WIDTH])

    def request(self, interface: str, status: int, seconds: float) -> None:
        self.add(f"{interface} {OUTCOMES[(status >= 400) + (status >= 500)]}")
        self.add("seconds", seconds)
        self._cells[self._start + len(_NAMES) + bisect_left(SECONDS, seconds)] += 1

    def text(self) -> str:
        lines: list[str] = []

        def family(name: str, kind: str, about: str, samples: dict[str, float]) -> None:
            lines.extend([f"# HELP nextmove_{name} {about}", f"# TYPE nextmove_{name} {kind}"])
            lines.extend(f"nextmove_{name}{suffix} {value:.15g}" for suffix, value in samples.items())

        requests = {
            f'{{interface="{interface}",outcome="{outcome}"}}': sum(self.each(f"{interface} {outcome}"))
            for interface in INTERFACES
            for outcome in OUTCOMES
        }
        family("requests_total", "counter", "Requests answered.", requests)
        within = list(accumulate(sum(self._cells[at::_WIDTH]) for at in range(len(_NAMES), _WIDTH)))
        buckets = {f'_bucket{{le="{le}"}}': own for le, own in zip((*SECONDS, "+Inf"), within, strict=True)}
        whole = {"_sum": sum(self.each("seconds")), "_count": within[-1]}
        family("request_seconds", "histogram", "Time to answer a request.", buckets | whole)
        for name, about in TOTALS.items():
            family(f"{name}_total", "counter", about, {"": sum(self.each(name))})
        runs = {f'{{worker="{worker}"}}': run for worker, run in enumerate(self.each("run"))}
        family("live_run", "gauge", "The run whose model is served; 0 for a model file.", runs)
        return "\n".join(lines) + "\n"
