class DiskKernelCacheBackend:
    """Test suites make one to redirect CuPy's cache. Lanewise keeps its own, so it stays empty."""

    def __init__(self, cache_dir: str | None = None) -> None:
        self._cache_dir = cache_dir
