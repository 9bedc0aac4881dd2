"""Translates a function's syntax tree into C++, for given types of its arguments."""

import ast
import builtins
import inspect
import itertools
import json
import operator
import textwrap
from collections.abc import Callable
from typing import Any

import numpy
from cupy._core.mirror import Ufunc

from . import _builtins
from ._values import Type, Value, apply, convert, dtype_of, spell, to_value

_OPERATORS: dict[type, tuple[Callable[..., Any], numpy.ufunc]] = {
    ast.Add: (operator.add, numpy.add),
    ast.Sub: (operator.sub, numpy.subtract),
    ast.Mult: (operator.mul, numpy.multiply),
    ast.Div: (operator.truediv, numpy.divide),
    ast.FloorDiv: (operator.floordiv, numpy.floor_divide),
    ast.Mod: (operator.mod, numpy.remainder),
    ast.Pow: (operator.pow, numpy.power),
    ast.LShift: (operator.lshift, numpy.left_shift),
    ast.RShift: (operator.rshift, numpy.right_shift),
    ast.BitAnd: (operator.and_, numpy.bitwise_and),
    ast.BitOr: (operator.or_, numpy.bitwise_or),
    ast.BitXor: (operator.xor, numpy.bitwise_xor),
    ast.And: (lambda a, b: a and b, numpy.logical_and),
    ast.Or: (lambda a, b: a or b, numpy.logical_or),
    ast.Eq: (operator.eq, numpy.equal),
    ast.NotEq: (operator.ne, numpy.not_equal),
    ast.Lt: (operator.lt, numpy.less),
    ast.LtE: (operator.le, numpy.less_equal),
    ast.Gt: (operator.gt, numpy.greater),
    ast.GtE: (operator.ge, numpy.greater_equal),
    ast.Not: (operator.not_, numpy.logical_not),
    ast.USub: (operator.neg, numpy.negative),
    ast.Invert: (operator.invert, numpy.invert),
}


class Function:
    def __init__(self, function: Callable[..., Any], mode: str) -> None:
        self.python, self.mode = function, mode


class Program:
    """A kernel, after the device functions that it calls."""

    def __init__(self) -> None:
        self.parts = ["#include <cupy/jit.cuh>\n"]
        self.numbers = itertools.count()
        self._known: dict[object, tuple[str, Type | None] | None] = {}

    def add(
        self, function: Function, types: tuple[Type, ...], is_kernel: bool = False
    ) -> tuple[str, Type | None]:
        """The function's name in C++, and the type of its result."""
        if (key := (function, types)) not in self._known:
            self._known[key] = None
            translator = _Translator(self, function)
            body = translator.translate(types)
            own = function.python.__name__
            name = f"{own if own.isascii() else 'function'}_{next(self.numbers)}"
            result = "void" if translator.result is None else spell(translator.result)
            head = f'extern "C" __global__ {result}' if is_kernel else f"__device__ {result}"
            self.parts.append(f"{head} {name}{body}")
            self._known[key] = name, translator.result
        if (known := self._known[key]) is None:
            raise ValueError("a function of cupyx.jit cannot call itself")
        return known


class _Translator:
    def __init__(self, program: Program, function: Function) -> None:
        self.mode = function.mode
        self.result: Type | None = None
        self.declarations: list[str] = []
        self._program, self._python = program, function.python
        self._variables: dict[str, Value] = {}
        lines, self._first_line = inspect.getsourcelines(function.python)
        tree = ast.parse(textwrap.dedent("".join(lines))).body[0]
        if not isinstance(tree, ast.FunctionDef):
            raise NotImplementedError("a kernel must be defined with `def`")
        self._tree = tree

    def fresh_name(self) -> str:
        return f"_{next(self._program.numbers)}"

    def translate(self, types: tuple[Type, ...]) -> str:
        names = [each.arg for each in self._tree.args.args]
        if len(names) != len(types):
            raise TypeError(f"{self._tree.name} takes {len(names)} arguments, not {len(types)}")
        pairs = zip(names, types, strict=True)
        self._variables = {name: Value(f"{name}_", kind) for name, kind in pairs}
        parameters = ", ".join(f"{spell(kind)} {code}" for code, kind in self._variables.values())
        body = self._block(self._tree.body)
        return f"({parameters}) {{ {' '.join(self.declarations)} {body} }}\n"

    def _block(self, statements: list[ast.stmt]) -> str:
        # Reports then give the lines of the Python source.
        file = json.dumps(self._python.__code__.co_filename, ensure_ascii=False)
        parts = (
            f"\n#line {self._first_line + each.lineno - 1} {file}\n{self._statement(each)}"
            for each in statements
        )
        return f"{{{''.join(parts)}}}"

    def _statement(self, node: ast.stmt) -> str:
        match node:
            case ast.Assign([target], source):
                kept, value = self._keep(self._expression(source))
                return f"{{ {kept} {self._assign(target, value)} }}"
            case ast.AugAssign(target, kind, source):
                place = self._value(target)
                value = self._operate(kind, Value("_place", place.type), self._expression(source))
                changed = convert(value, dtype_of(place), "same_kind")
                return f"{{ auto& _place = {place.code}; _place = {changed.code}; }}"
            case ast.If(test, yes, no):
                if not isinstance(condition := self._expression(test), Value):
                    return self._block(yes if condition else no)
                return f"if ({condition.code}) {self._block(yes)} else {self._block(no)}"
            case ast.While(test, body, []):
                return f"while ({self._value(test).code}) {self._block(body)}"
            case ast.For(ast.Name() as target, ast.Call(called, bounds), body, []) if (
                self._expression(called) is range
            ):
                return self._loop(target, [self._value(each) for each in bounds], body)
            case ast.Return(None):
                return "return;"
            case ast.Return(ast.expr() as source):
                code, returned = self._value(source)
                if self.result is not None and self.result != returned:
                    raise ValueError(f"the results have two types: {self.result} and {returned}")
                self.result = returned
                return f"return {code};"
            case ast.Assert(test):
                return f"assert({self._value(test).code});"
            case ast.Expr(source):
                effect = self._expression(source)
                return f"{effect.code};" if isinstance(effect, Value) else ""
            case ast.Pass():
                return ""
            case ast.Break() | ast.Continue():
                return f"{type(node).__name__.lower()};"
        raise _lacking(node)

    def _keep(self, source: Any) -> tuple[str, Any]:
        """Evaluates all of a tuple before any of it is assigned."""
        if type(source) is tuple:
            parts = [self._keep(each) for each in source]
            return " ".join(code for code, _ in parts), tuple(value for _, value in parts)
        code, kind = to_value(source, self.mode)
        name = self.fresh_name()
        return f"{spell(kind)} {name} = {code};", Value(name, kind)

    def _assign(self, target: ast.expr, value: Any) -> str:
        if isinstance(target, ast.Tuple) and type(value) is tuple:
            return " ".join(self._assign(*pair) for pair in zip(target.elts, value, strict=True))
        if not isinstance(value, Value):
            raise _lacking(target)
        if not isinstance(target, ast.Name):
            place = self._value(target)
            return f"{place.code} = {convert(value, dtype_of(place)).code};"
        if target.id not in self._variables:
            self._variables[target.id] = Value(f"{target.id}_", value.type)
            self.declarations.append(f"{spell(value.type)} {target.id}_;")
        code, kind = self._variables[target.id]
        if spell(kind) != spell(value.type):
            raise TypeError(f"Data type mismatch of variable `{target.id}`: {kind}, {value.type}")
        return f"{code} = {value.code};"

    def _loop(self, target: ast.Name, bounds: list[Value], body: list[ast.stmt]) -> str:
        if not 1 <= len(bounds) <= 3 or any(dtype_of(each).kind not in "iu" for each in bounds):
            raise TypeError("range takes one to three integers")
        zero, one = to_value(0, self.mode), to_value(1, self.mode)
        start, stop, step = [zero, *bounds, one] if len(bounds) == 1 else [*bounds, one][:3]
        kind = numpy.dtype(int) if self.mode == "numpy" else stop.type
        at, end, by = (self.fresh_name() for _ in range(3))
        return (
            f"{{ const auto {by} = {step.code}; "
            f"for ({spell(kind)} {at} = {start.code}, {end} = {stop.code}; "
            f"{by} >= 0 ? {at} < {end} : {at} > {end}; {at} += {by}) "
            f"{{ {self._assign(target, Value(at, kind))} {self._block(body)} }} }}"
        )

    def _value(self, node: ast.expr) -> Value:
        return to_value(self._expression(node), self.mode)

    def _operate(self, kind: ast.AST, *operands: Any) -> Any:
        if type(kind) not in _OPERATORS:
            raise _lacking(kind)
        in_python, ufunc = _OPERATORS[type(kind)]
        if any(isinstance(each, Value) for each in operands):
            return apply(ufunc, list(operands), self.mode)
        return in_python(*operands)

    def _expression(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return self._variables.get(name) or self._look_outside(name)
            case ast.Tuple(parts):
                return tuple(map(self._expression, parts))
            case ast.Attribute(source, name):
                owner = self._expression(source)
                return (_builtins.member if isinstance(owner, Value) else getattr)(owner, name)
            case ast.Subscript(source, index):
                owner, place = self._expression(source), self._expression(index)
                return (
                    owner[place] if type(owner) is tuple else _builtins.element(self, owner, place)
                )
            case ast.UnaryOp(unary, operand):
                return self._operate(unary, self._expression(operand))
            case ast.BinOp(left, kind, right) | ast.Compare(left, [kind], [right]):
                return self._operate(kind, self._expression(left), self._expression(right))
            case ast.BoolOp(logic, [first, *rest]):
                value = self._expression(first)
                for each in rest:
                    value = self._operate(logic, value, self._expression(each))
                return value
            case ast.IfExp(test, yes, no):
                if not isinstance(condition := self._expression(test), Value):
                    return self._expression(yes if condition else no)
                one, other = self._value(yes), self._value(no)
                if one.type != other.type:
                    raise TypeError(
                        f"Type mismatch in conditional expression: {one.type}, {other.type}"
                    )
                return Value(f"({condition.code} ? {one.code} : {other.code})", one.type)
            case ast.Call(called, arguments, keywords):
                named = {str(each.arg): self._expression(each.value) for each in keywords}
                given = list(map(self._expression, arguments))
                return self._call(self._expression(called), given, named)
        raise _lacking(node)

    def _look_outside(self, name: str) -> Any:
        cells = zip(self._python.__code__.co_freevars, self._python.__closure__ or (), strict=True)
        enclosed = {each: cell.cell_contents for each, cell in cells if each == name}
        for scope in (enclosed, self._python.__globals__, vars(builtins)):
            if name in scope:
                return scope[name]
        raise NameError(f"name {name!r} is not defined")

    def _call(self, called: Any, given: list[Any], named: dict[str, Any]) -> Any:
        if isinstance(called := _builtins.OF_PYTHON.get(called, called), _builtins.Builtin):
            return called.translate(self, *given, **named)
        if isinstance(called, Ufunc) and not named:
            return apply(called._ufunc, given, self.mode)
        if isinstance(called, Function) and not named:
            values = [to_value(each, self.mode) for each in given]
            name, result = self._program.add(called, tuple(each.type for each in values))
            code = f"{name}({', '.join(each.code for each in values)})"
            return Value(code, numpy.dtype(bool) if result is None else result)
        if not any(isinstance(each, Value) for each in given):
            return called(*given, **named)
        if isinstance(called, type) and len(given) == 1:
            return convert(given[0], numpy.dtype(called))
        raise TypeError(f"a kernel cannot call {called!r}")


def _lacking(node: ast.AST) -> NotImplementedError:
    text = ast.unparse(node).partition("\n")[0] or type(node).__name__
    return NotImplementedError(f"Lanewise's stand-in for cupyx.jit cannot translate `{text}`")
