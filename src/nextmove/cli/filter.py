def filter() -> None:
    raise NotImplementedError
