def pick() -> None:
    raise NotImplementedError
