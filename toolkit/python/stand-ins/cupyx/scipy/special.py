import scipy.special
from cupy._core.mirror import mirror

__getattr__ = mirror(globals(), scipy.special)
