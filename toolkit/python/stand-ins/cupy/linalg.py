import numpy.linalg

from ._core.mirror import mirror

_LACKING = "diagonal matrix_norm multi_dot outer svdvals tensordot trace vecdot vector_norm"
__getattr__ = mirror(globals(), numpy.linalg, lacking=_LACKING)
