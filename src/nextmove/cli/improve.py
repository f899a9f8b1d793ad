def improve() -> None:
    raise NotImplementedError
