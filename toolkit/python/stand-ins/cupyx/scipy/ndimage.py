import scipy.ndimage
from cupy._core.mirror import mirror

__getattr__ = mirror(globals(), scipy.ndimage)
