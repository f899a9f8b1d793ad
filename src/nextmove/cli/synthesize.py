def synthesize() -> None:
    raise NotImplementedError
