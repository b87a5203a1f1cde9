"""Read a model and check it against its parameters, before Paddle does.

Paddle trusts both. It runs on with what a short file leaves unfilled, and crashes on much else.
"""

import codecs
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..parameter_files import Record, read_records, records_by_name
from . import compiled, json_program, releases
from .json_program import Json
from .model_files import Source, reading

# Protobuf's limit. No program comes near it, since the weights are elsewhere.
MAX_PROGRAM_BYTES = 2**31 - 1
# A .pdmodel opens with its first block: a tag, a length, and the index 0.
PDMODEL_START = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\x08\x00")
JSON_DTYPES = {
    f"0.t_{short}": name
    for short, name in {
        **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
        **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
        **{"bf16": "bfloat16", "bool": "bool", "ui8": "uint8"},
        **{"c64": "complex64", "c128": "complex128"},
    }.items()
}


class Parameter(NamedTuple):
    name: str
    shape: tuple[int, ...]
    # None if the file may hold any type.
    dtype: str | None
    is_constant: bool


@dataclass
class Model:
    source: Source
    # What Paddle should be given.
    program: bytes
    is_json: bool
    is_edited: bool
    # The persistable ones. None if some are no dense tensors, and so have records of another form.
    parameters: list[Parameter] | None
    # Whether several operators of a .pdmodel read one parameter.
    has_shared_weights: bool = False


def is_persistable(data: Json) -> bool:
    """The other loaders fill such an input from the parameter file, and a predictor does not."""
    flags = (one["AT"]["D"][0]["D"] for one in data.get("OA", ()) if one["N"] == "persistable")
    return any(flags)


def json_parameters(document: Json, for_predictor: bool) -> Iterator[Parameter]:
    written = json_program.written_values(document)
    for operator in json_program.main_block(document)["ops"]:
        # The first of "OA" says whether it is persistable.
        if operator["#"] == "p" and operator["OA"][0]:
            name = operator["A"][3]
        elif operator["#"] == "1.data" and not for_predictor and is_persistable(operator):
            name = json_program.settings(operator)["name"]
        else:
            continue
        (value,) = json_program.outputs(operator)
        is_dense = value["TT"]["#"] == "0.t_dtensor"
        dtype, shape = value["TT"]["D"][:2] if is_dense else ({"#": ""}, [-1])
        is_constant = value["%"] not in written
        yield Parameter(str(name), tuple(map(int, shape)), JSON_DTYPES.get(dtype["#"]), is_constant)


def require_known_operators(document: Json) -> None:
    """Paddle renames some operators of older formats as it loads them, so those are left to it."""
    if document["base_code"]["version"] < releases.FORMAT_OF_3_3:
        return
    kinds = {operator["#"] for operator in json_program.operators(document["program"])}
    names = sorted(kind.removeprefix("1.") for kind in kinds if kind.startswith("1."))
    if unknown := [name for name in names if not compiled.knows_operator(f"pd_op.{name}")]:
        raise ValueError(f"Paddle {releases.this_release()} has no operator {', '.join(unknown)}")


def read_json(source: Source, program: bytes, for_predictor: bool) -> Model:
    try:
        document = json.loads(program)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"its JSON is cut short or damaged ({error})") from None
    try:
        if document["base_code"]["magic"] != "pir":
            raise KeyError("pir")
        json_program.check_values(document["program"], {0})
        is_edited = json_program.restore_parameter_flags(document)
        parameters = list(json_parameters(document, for_predictor))
        is_edited |= releases.for_this_release(document)
        is_edited |= for_predictor and json_program.separate_outputs(document)
        require_known_operators(document)
        if is_edited:
            program = json.dumps(document).encode()
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"its JSON is not laid out as a Paddle model is ({error!r})") from None
    return Model(source, program, True, is_edited, parameters)


def check_blocks(document: Any) -> None:
    if not document.IsInitialized():
        raise ValueError(f"it is damaged, and lacks {document.FindInitializationErrors()[0]}")
    known = {"@EMPTY@", *(variable.name for block in document.blocks for variable in block.vars)}
    for index, block in enumerate(document.blocks):
        if block.idx != index or not -1 <= block.parent_idx < index:
            raise ValueError(f"it is damaged in block {index}")
        for operator in block.ops:
            slots = (*operator.inputs, *operator.outputs)
            if unknown := {name for slot in slots for name in slot.arguments} - known:
                name = unknown.pop()
                raise ValueError(f"its operator {operator.type} uses the undeclared {name!r}")


def clear_ignored_axes(operators: list[Any]) -> bool:
    """With reduce_all, a reduction ignores its list of axes. Paddle's translation to the new
    format reads only that list, in which no axes mean all of them."""
    is_edited = False
    for operator in (op for op in operators if op.type.startswith("reduce_")):
        attributes = {attribute.name: attribute for attribute in operator.attrs}
        reduces_all, axes = attributes.get("reduce_all"), attributes.get("dim")
        if reduces_all and reduces_all.b and axes and axes.ints:
            axes.ClearField("ints")
            is_edited = True
    return is_edited


def read_pdmodel(source: Source, program: bytes) -> Model:
    proto = import_module("paddle.base.proto.framework_pb2")
    try:
        document = proto.ProgramDesc.FromString(program)
    except import_module("google.protobuf.message").DecodeError:
        raise ValueError("it is cut short or damaged") from None
    check_blocks(document)
    kinds = proto.VarType
    unsaved = (kinds.FEED_MINIBATCH, kinds.FETCH_LIST, kinds.RAW, kinds.READER)
    saved = [v for v in document.blocks[0].vars if v.persistable and v.type.type not in unsaved]
    others = {variable.type.type for variable in saved} - {kinds.DENSE_TENSOR}
    if others - {kinds.SELECTED_ROWS, kinds.VOCAB, kinds.STRING, kinds.STRINGS}:
        raise ValueError("it has a parameter of a kind that no file can hold")
    operators = [op for block in document.blocks for op in block.ops]
    if is_edited := clear_ignored_axes(operators):
        program = document.SerializeToString()
    reads = Counter(name for op in operators for slot in op.inputs for name in slot.arguments)
    has_shared_weights = any(reads[variable.name] > 1 for variable in saved)
    if others:
        return Model(source, program, False, is_edited, None, has_shared_weights)
    written = {name for op in operators for slot in op.outputs for name in slot.arguments}
    # Quantized models store other types than they declare, and the kernels follow the stored one.
    parameters = [
        Parameter(str(v.name), tuple(v.type.dense_tensor.tensor.dims), None, v.name not in written)
        for v in saved
    ]
    return Model(source, program, False, is_edited, parameters, has_shared_weights)


def read_whole(file: IO[bytes]) -> bytes:
    if file.seek(0, 2) > MAX_PROGRAM_BYTES:
        raise ValueError("it is larger than the 2 GiB that a model may have beside its parameters")
    file.seek(0)
    return file.read()


def read_model(source: Source, for_predictor: bool = False) -> Model:
    """The content decides on the format, and another kind of file is refused by its start."""
    with reading(source, "model") as file:
        start = file.read(4096)
        if PDMODEL_START.match(start):
            return read_pdmodel(source, read_whole(file))
        if start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            return read_json(source, read_whole(file), for_predictor)
        if start.startswith(bytes(12)):
            raise ValueError("it holds parameters or zeros, so the two files may be swapped")
        raise ValueError("it is neither JSON in UTF-8 nor a .pdmodel" if start else "it is empty")


def require_fit(parameter: Parameter, record: Record) -> None:
    # Older releases declare [1] or -1 for sizes that they do not know, and mix [] with [1].
    is_known = math.prod(parameter.shape) != 1 and min(parameter.shape) >= 0
    declared, stored = ([n for n in shape if n != 1] for shape in (parameter.shape, record.shape))
    if (is_known and declared != stored) or parameter.dtype not in (None, record.dtype):
        raise ValueError(
            f"it belongs to another model: it holds {record.dtype} {list(record.shape)} for "
            f"{parameter.name}, which is {parameter.dtype or 'of shape'} {list(parameter.shape)}"
        )


def check_parameters(parameters: list[Parameter] | None, source: Source) -> None:
    # A pipe can be read only once, and that is for Paddle to do.
    if parameters and not (isinstance(source, Path) and source.is_fifo()):
        with reading(source, "parameter") as file:
            records = records_by_name(file, [parameter.name for parameter in parameters])
            for parameter in parameters:
                require_fit(parameter, records[parameter.name])


def check_parameter_folder(parameters: list[Parameter] | None, folder: Path) -> None:
    for parameter in parameters or ():
        with reading(Path(f"{folder}/{parameter.name}"), "parameter") as file:
            if not (record := next(read_records(file), None)):
                raise ValueError("it is empty")
            require_fit(parameter, record)
