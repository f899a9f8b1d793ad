def promote() -> None:
    raise NotImplementedError
