"""How anything gets measured: splits, the cached runner, and out-of-fold assessment."""
