def augment() -> None:
    raise NotImplementedError
