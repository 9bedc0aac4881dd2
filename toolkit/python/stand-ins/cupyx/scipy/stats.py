import scipy.stats
from cupy._core.mirror import mirror

__getattr__ = mirror(globals(), scipy.stats)
