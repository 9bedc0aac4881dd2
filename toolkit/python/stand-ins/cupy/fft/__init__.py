import numpy.fft

from . import config as config
from ._transforms import mirror_with_callbacks

__getattr__ = mirror_with_callbacks(globals(), numpy.fft)
