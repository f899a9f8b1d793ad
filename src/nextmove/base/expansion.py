"""How far a compressed file may grow."""

MOST_EXPANSION = 500  # times over, once it is past a size that does no harm
HARMLESS_BYTES = 256 << 20
TOO_FAR = f"expands to over {MOST_EXPANSION} times its size, which is the limit"


def expands_too_far(packed: int, unpacked: int) -> bool:
    return unpacked > max(HARMLESS_BYTES, MOST_EXPANSION * packed)
