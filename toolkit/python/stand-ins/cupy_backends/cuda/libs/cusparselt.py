"""CuPy's bindings of cuSPARSELt, on NumPy. There is one algorithm, which needs no workspace."""

from typing import Any, Generic, TypeVar

from . import _sparsity
from ._matrices import Matrix, Product, describe, memory_at, require
from .cusparse import CuSparseError

CUSPARSELT_SPARSITY_50_PERCENT = 0
CUSPARSELT_MATMUL_ALG_DEFAULT = 0
CUSPARSE_COMPUTE_32I, CUSPARSE_COMPUTE_16F, CUSPARSE_COMPUTE_32F = range(3)
CUSPARSELT_PRUNE_SPMMA_TILE, CUSPARSELT_PRUNE_SPMMA_STRIP = range(2)

_COMPUTE_TYPES = {
    "b": [CUSPARSE_COMPUTE_32I],
    "e": [CUSPARSE_COMPUTE_16F, CUSPARSE_COMPUTE_32F],
    "f": [CUSPARSE_COMPUTE_32F],
}
_PRUNERS = {
    CUSPARSELT_PRUNE_SPMMA_TILE: _sparsity.prune_tiles,
    CUSPARSELT_PRUNE_SPMMA_STRIP: _sparsity.prune_strips,
}
_T = TypeVar("_T")


class _Opaque(Generic[_T]):
    """Holds something between its Init and its Destroy."""

    _content: _T | None = None


class Handle(_Opaque[bool]):
    pass


class MatDescriptor(_Opaque[Matrix]):
    pass


class MatmulDescriptor(_Opaque[Product]):
    pass


class MatmulAlgSelection(_Opaque[int]):
    pass


class MatmulPlan(_Opaque[Product]):
    pass


def _open(opaque: _Opaque[_T]) -> _T:
    if opaque._content is None:
        raise CuSparseError(f"the {type(opaque).__name__} is not initialised")
    return opaque._content


def init(handle: Handle) -> None:
    handle._content = True


def destroy(opaque: _Opaque[Any], /) -> None:
    _open(opaque)
    opaque._content = None


matDescriptorDestroy = matmulAlgSelectionDestroy = matmulPlanDestroy = destroy


def denseDescriptorInit(
    handle: Handle,
    matDescr: MatDescriptor,
    rows: int,
    cols: int,
    ld: int,
    alignment: int,
    valueType: int,
    order: int,
) -> None:
    _open(handle)
    matDescr._content = describe(rows, cols, ld, alignment, valueType, order, is_structured=False)


def structuredDescriptorInit(
    handle: Handle,
    matDescr: MatDescriptor,
    rows: int,
    cols: int,
    ld: int,
    alignment: int,
    valueType: int,
    order: int,
    sparsity: int,
) -> None:
    _open(handle)
    require(sparsity == CUSPARSELT_SPARSITY_50_PERCENT, f"{sparsity} is not a sparsity")
    matDescr._content = describe(rows, cols, ld, alignment, valueType, order, is_structured=True)


def matmulDescriptorInit(
    handle: Handle,
    matMulDescr: MatmulDescriptor,
    opA: int,
    opB: int,
    matA: MatDescriptor,
    matB: MatDescriptor,
    matC: MatDescriptor,
    matD: MatDescriptor,
    computeType: int,
) -> None:
    _open(handle)
    require(_open(matC) == _open(matD), "C and D must have the same layout and type")
    product = Product(_open(matA).operand(True, opA), _open(matB).operand(False, opB), _open(matC))
    dtype = product.a.dtype
    require(
        computeType in _COMPUTE_TYPES[dtype.char], f"{computeType} is no compute type for {dtype}"
    )
    matMulDescr._content = product


def matmulAlgSelectionInit(
    handle: Handle, algSelection: MatmulAlgSelection, matmulDescr: MatmulDescriptor, alg: int
) -> None:
    _open(handle)
    _open(matmulDescr)
    require(alg == CUSPARSELT_MATMUL_ALG_DEFAULT, f"{alg} is not an algorithm")
    algSelection._content = alg


def matmulPlanInit(
    handle: Handle,
    plan: MatmulPlan,
    matmulDescr: MatmulDescriptor,
    algSelection: MatmulAlgSelection,
) -> None:
    _open(handle)
    _open(algSelection)
    plan._content = _open(matmulDescr)


def matmulGetWorkspace(handle: Handle, plan: MatmulPlan) -> int:
    _open(handle)
    _open(plan)
    return 0


def matmul(
    handle: Handle,
    plan: MatmulPlan,
    alpha: int,
    d_A: int,
    d_B: int,
    beta: int,
    d_C: int,
    d_D: int,
    workspace: int,
) -> None:
    _open(handle)
    of_product, of_c = (memory_at(factor, 4).view("f").item() for factor in (alpha, beta))
    _open(plan).run(of_product, d_A, d_B, of_c, d_C, d_D)


matmulSearch = matmul  # a search runs each algorithm


def spMMAPrune(
    handle: Handle, matmulDescr: MatmulDescriptor, d_in: int, d_out: int, pruneAlg: int
) -> None:
    _open(handle)
    require(pruneAlg in _PRUNERS, f"{pruneAlg} is not an algorithm for pruning")
    matrix = _open(matmulDescr).structured
    matrix.at(d_out)[...] = _PRUNERS[pruneAlg](matrix.at(d_in))


def spMMAPruneCheck(handle: Handle, matmulDescr: MatmulDescriptor, d_in: int, d_valid: int) -> None:
    """Writes 0 if the matrix is pruned, and 1 if not."""
    _open(handle)
    values = _open(matmulDescr).structured.at(d_in)
    memory_at(d_valid, 4).view("i")[0] = not _sparsity.is_pruned(values)


def spMMACompressedSize(handle: Handle, plan: MatmulPlan) -> tuple[int, int]:
    """The bytes of the compressed matrix, and of the buffer that compression needs."""
    _open(handle)
    return _open(plan).structured.compressed_size, 0


def spMMACompress(
    handle: Handle, plan: MatmulPlan, d_dense: int, d_compressed: int, d_compressed_buffer: int
) -> None:
    _open(handle)
    matrix = _open(plan).structured
    values = matrix.at(d_dense)
    require(_sparsity.is_pruned(values), "the matrix must be pruned before it is compressed")
    _sparsity.compress(values, memory_at(d_compressed, matrix.compressed_size))


def __getattr__(name: str) -> Any:
    raise AttributeError(f"Lanewise's stand-in for cusparselt has no attribute {name!r}")
