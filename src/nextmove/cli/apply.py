def apply() -> None:
    raise NotImplementedError
