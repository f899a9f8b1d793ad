def rollback() -> None:
    raise NotImplementedError
