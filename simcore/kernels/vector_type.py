"""A Numba type for a fixed number of lanes held in registers, with NumPy's operators.

Kernels say what is vectorised instead of hoping that LLVM finds it. The width is part of the
algorithm, not of the CPU: LLVM splits a vector over as many registers as it takes, so AVX-512, AVX2
and NEON draw the same numbers.

Both operands of an operator have one type, or one is a scalar and is converted to the other's.
Integers wrap, and are compared and shifted according to their sign.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{dtype}x{width}")

    @property
    def kind(self) -> int:
        """0 for floats, 1 for signed integers, 2 for unsigned integers and masks."""
        if isinstance(self.dtype, types.Float):
            return 0
        return 1 if getattr(self.dtype, "signed", False) else 2

    def of(self, dtype: Any) -> "Vector":
        return Vector(dtype, self.width)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


@lower_cast(types.Number, Vector)
def _broadcast(context: Any, builder: Any, scalar: Any, vector: Vector, value: Any) -> Any:
    lane = context.cast(builder, value, scalar, vector.dtype)
    single = ir.Constant(ir.VectorType(lane.type, 1), ir.Undefined)
    single = builder.insert_element(single, lane, ir.IntType(32)(0))
    return shuffle(builder, single, [0] * vector.width)


def common_type(*operands: Any) -> Vector | None:
    """The one vector type among operands that are otherwise scalars."""
    vectors = {operand for operand in operands if not isinstance(operand, types.Number)}
    vector = vectors.pop() if len(vectors) == 1 else None
    return vector if isinstance(vector, Vector) else None


def broadcast_all(context: Any, builder: Any, operand_types: Any, values: Any) -> list[Any]:
    vector = common_type(*operand_types)
    pairs = zip(values, operand_types, strict=True)
    return [context.cast(builder, value, kind, vector) for value, kind in pairs]


def _define(function: Callable[..., Any], instructions: str, comparison: str = "") -> None:
    """Give vectors an operator, from its instructions for floats, signed and unsigned lanes."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, kwargs: Any) -> Any:
            vector = common_type(*args)
            return vector and (vector.of(types.boolean) if comparison else vector)(*args)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = common_type(*signature.args)
        assert vector is not None
        emit = getattr(builder, instructions.split()[vector.kind])
        operands = broadcast_all(context, builder, signature.args, args)
        return emit(comparison, *operands) if comparison else emit(*operands)

    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector), (Vector,):
        lower_builtin(function, *operands)(lower)


for _name, _instructions in {
    "add": "fadd add add",
    "sub": "fsub sub sub",
    "mul": "fmul mul mul",
    "truediv": "fdiv - -",
    "and_": "- and_ and_",
    "or_": "- or_ or_",
    "xor": "- xor xor",
    "lshift": "- shl shl",
    "rshift": "- ashr lshr",
}.items():
    _define(getattr(operator, _name), _instructions)
    _define(getattr(operator, "i" + _name.rstrip("_")), _instructions)
_define(operator.neg, "fneg neg neg")
_define(operator.invert, "- not_ not_")
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), "fcmp_ordered icmp_signed icmp_unsigned", _symbol)
