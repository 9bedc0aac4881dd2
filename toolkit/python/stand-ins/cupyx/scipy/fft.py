import scipy.fft
from cupy.fft._transforms import mirror_with_callbacks

__getattr__ = mirror_with_callbacks(globals(), scipy.fft)
