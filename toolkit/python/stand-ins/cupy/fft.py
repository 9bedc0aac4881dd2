import numpy.fft

from ._core.mirror import mirror

__getattr__ = mirror(globals(), numpy.fft)
