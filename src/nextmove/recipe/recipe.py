"""The Recipe: which features to make and which learners to blend."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, get_args

from nextmove.base.errors import InputError


def _between(low: float, high: float, default: float | None) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class _Settings:
    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.type is str and not isinstance(value := getattr(self, setting.name), str):
                raise InputError(f"{setting.name} is {value!r}. Give a name in quotes.")
            if "range" not in setting.metadata or getattr(self, setting.name) is setting.default is None:
                continue
            value, (low, high) = getattr(self, setting.name), setting.metadata["range"]
            whole = setting.type in (int, int | None)
            if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
                wanted = "a whole number" if whole else "a number"
                raise InputError(f"{setting.name} is {value!r}. Give {wanted} from {low:g} to {high:g}.")
            object.__setattr__(self, setting.name, value if whole else float(value))


@dataclass(frozen=True, kw_only=True)
class Windowed(_Settings):
    """A learner that can be fitted on the latest training rows alone."""

    latest: int | None = _between(10, 1_000_000_000, default=None)


@dataclass(frozen=True)
class Linear(Windowed):
    kind: ClassVar[str] = "linear"
    cost: float = _between(1e-4, 1e3, default=1.0)  # of a mistake: lower regularises more


@dataclass(frozen=True)
class NaiveBayes(Windowed):
    kind: ClassVar[str] = "naive-bayes"
    smoothing: float = _between(1e-6, 1e3, default=0.03)


@dataclass(frozen=True)
class Boosting(Windowed):
    kind: ClassVar[str] = "boosting"
    rounds: int = _between(1, 10_000, default=150)
    rate: float = _between(1e-3, 1, default=0.07)
    growth: float = _between(0, 10, default=0.35)  # leaves a tree, over the square root of the rows
    ridge: float = _between(1e-2, 1e4, default=1.0)
    column_share: float = _between(0.01, 1, default=0.6)


@dataclass(frozen=True)
class ExtraTrees(Windowed):
    kind: ClassVar[str] = "extra-trees"
    trees: int = _between(1, 2_000, default=100)
    leaf_rows: int = _between(1, 100_000, default=1)


@dataclass(frozen=True)
class Kernel(Windowed):
    kind: ClassVar[str] = "kernel"
    landmarks: int = _between(2, 10_000, default=2000)
    sharpness: float = _between(0.01, 100, default=1.25)  # likeness is exp(-this) at the rows' usual distance
    ridge: float = _between(1e-4, 1e3, default=0.05)


@dataclass(frozen=True)
class Convnet(_Settings):
    kind: ClassVar[str] = "convnet"
    epochs: int = _between(1, 1000, default=15)  # at most
    rate: float | None = _between(1e-7, 1, default=None)


@dataclass(frozen=True)
class FineTune(_Settings):
    kind: ClassVar[str] = "fine-tune"
    model: str = ""  # to start from; by default the usual one for the data
    epochs: int = _between(1, 1000, default=5)  # at most
    rate: float | None = _between(1e-7, 1, default=None)


Learner = Linear | NaiveBayes | Boosting | ExtraTrees | Kernel | Convnet | FineTune
LEARNERS: dict[str, type[Learner]] = {kind.kind: kind for kind in get_args(Learner)}


def window_of(learner: Learner) -> int | None:
    return learner.latest if isinstance(learner, Windowed) else None


@dataclass(frozen=True)
class Recipe(_Settings):
    """A run fills in what is empty or None with what suits the data."""

    features: tuple[str, ...] = ()
    vocabulary: int = _between(0, 1_000_000, default=0)  # the commonest words or stems to keep; 0 for all
    stemmer: str = "porter"
    opening: int | None = _between(1, 1_000_000, default=None)  # characters of a text that "characters" reads
    reach: int | None = _between(
        0, 100_000_000, default=None
    )  # characters that are cut into terms; 0 for all
    # A term's weight is idf ** idf_power * (naive Bayes log ratio) ** bayes_power.
    idf_power: float | None = _between(0, 2, default=None)
    bayes_power: float = _between(0, 2, default=0.3)
    learners: tuple[Learner, ...] = ()
    crossed: tuple[str, ...] = ()  # the columns that "interactions" pairs; by default the first few
    text_model: str = ""  # what the embedding blocks read with: a name on the hub, a folder or a model file
    image_model: str = ""
    augment: tuple[str, ...] = ()
    copies: int = _between(0, 100, default=0)  # altered ones of each training row; 0 for what suits the data
    synthetic: int = _between(0, 10_000, default=0)  # drawn characters of each class
    balance: float = _between(0, 1, default=0.0)  # a class's rows weigh its rarity to this power

    @property
    def trains_networks(self) -> bool:
        """Then a fit takes minutes, and a run makes as few as it can."""
        return any(isinstance(learner, Convnet | FineTune) for learner in self.learners)

    def makes_rows_as(self, other: "Recipe") -> bool:
        """Whether both train on the same altered and synthetic rows."""
        return (self.augment, self.copies, self.synthetic) == (other.augment, other.copies, other.synthetic)

    def settled(self, opening: int = 300, idf_power: float = 0.7) -> tuple[int, float]:
        """The two settings that depend on the data, with these where they are unset."""
        return self.opening or opening, idf_power if self.idf_power is None else self.idf_power
