def try_() -> None:
    raise NotImplementedError
