def retrain() -> None:
    raise NotImplementedError
