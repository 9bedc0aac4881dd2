from ._callbacks import set_cufft_callbacks as set_cufft_callbacks


class PlanCache:
    """Always empty, since NumPy does the transforms."""

    def get_curr_size(self) -> int:
        return 0

    get_curr_memsize = get_curr_size

    def clear(self) -> None:
        """There is nothing to drop."""

    def show_info(self) -> None:
        print("There are no cuFFT plans: Lanewise's stand-in for CuPy uses NumPy's transforms.")


_cache = PlanCache()
show_plan_cache_info, clear_plan_cache = _cache.show_info, _cache.clear


def get_plan_cache() -> PlanCache:
    return _cache
