"""Bring the checks of models.py to jit.load, load_inference_model and their kin."""

import json
import os
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from ..fixes.wrapping import Function, wrap
from ..parameter_files import read_records
from .json_program import edit_operators
from .model_files import Source, memory_file, naming_errors, reading, writer_of
from .models import Model, check_parameter_folder, check_parameters, read_model
from .releases import with_float32_attributes


def read_in_format(source: Source, is_json: bool) -> Model:
    model = read_model(source)
    if model.is_json != is_json:
        found, flag = ("JSON", 1) if model.is_json else ("a .pdmodel", 0)
        name = source if isinstance(source, Path) else "in the buffer"
        raise ValueError(
            f"The model {name} is {found}, which this loader reads only with "
            f"FLAGS_enable_pir_api={flag}. A predictor reads both formats."
        )
    return model


def check_records(source: Source) -> None:
    with reading(source, "parameter") as file:
        if not sum(1 for _ in read_records(file)):
            raise ValueError("it is empty")


def with_or_without(folder: str, name: str, suffix: str) -> Path:
    return path if (path := Path(folder, name + suffix)).exists() else Path(folder, name)


def fix_core(core: ModuleType) -> None:
    def deserializing(original: Function, file_path: str, *rest: Any, **keywords: Any) -> Any:
        model = read_in_format(Path(os.fsdecode(file_path)), is_json=True)
        with naming_errors(model.source):
            if not model.is_edited:
                return original(file_path, *rest, **keywords)
            with memory_file(writer_of(model.program)) as path:
                return original(path, *rest, **keywords)

    def loading(original: Function, path: str, *rest: Any) -> Any:
        check_records(Path(os.fsdecode(path)))
        return original(path, *rest)

    def loading_tensor(original: Function, tensor: Any, source: str | bytes) -> Any:
        is_file = original.__name__ == "load_dense_tensor"
        content = Path(os.fsdecode(source)) if is_file else os.fsencode(source)
        with reading(content, "tensor") as file:
            if not next(read_records(file), None):
                raise ValueError("it is empty")
        return original(tensor, source)

    wrap(core, "deserialize_pir_program", deserializing)
    for name in ("load_combine_func", "load_func"):
        wrap(core, name, loading)
    for name in ("load_dense_tensor", "load_dense_tensor_from_memory"):
        wrap(core, name, loading_tensor)


def check_files(program: Path, parameters: Path | None, is_json: bool) -> None:
    """Without a file for all parameters, each has its own beside the program."""
    declared = read_in_format(program, is_json).parameters
    if not parameters:
        check_parameter_folder(declared, program.parent)
    elif not is_json and Path(f"{parameters}.info").exists():
        # That file lists the parameters, and may have more than the program.
        check_records(parameters)
    else:
        check_parameters(declared, parameters)


def fix_jit_load(api: ModuleType) -> None:
    def finding(original: Function, *arguments: Any) -> Any:
        folder, config = found = original(*arguments)
        program = Path(folder, Path(config.model_filename or "__model__").name)
        parameters = Path(folder, config.params_filename) if config.params_filename else None
        # Without a file's name, Paddle searches the folder.
        if config.model_filename or program.exists():
            check_files(program, parameters, api.use_pir_api())
        return found

    wrap(api, "_build_load_path_and_config", finding)


def fix_static_io(io: ModuleType) -> None:
    def check_arguments(path: Any, names: dict[str, Any]) -> None:
        is_json = io.in_pir_mode()
        suffix = ".json" if is_json else ".pdmodel"
        program, parameters = names.get("model_filename"), names.get("params_filename")
        if isinstance(path, str) and not names:
            prefix = io._normalize_path_prefix(path)
            check_files(Path(prefix + suffix), Path(prefix + ".pdiparams"), is_json)
        elif isinstance(path, str) and Path(path).is_dir():
            # In this older form the path is a folder, and the names may lack their endings.
            parameters = parameters and with_or_without(path, parameters, ".pdiparams")
            check_files(with_or_without(path, program or "__model__", suffix), parameters, is_json)
        elif isinstance(program, bytes) and isinstance(parameters, bytes) and not is_json:
            check_parameters(read_in_format(program, is_json).parameters, parameters)

    def loading_model(original: Function, path_prefix: Any, executor: Any, **names: Any) -> Any:
        # In eager mode, Paddle has its own error.
        if not io.paddle.in_dynamic_mode():
            check_arguments(path_prefix, names)
        return original(path_prefix, executor, **names)

    def deserializing(original: Function, program: Any, data: Any, executor: Any) -> Any:
        if isinstance(data, bytes) and isinstance(program, io.Program):
            check_parameters(read_model(program.desc.serialize_to_string()).parameters, data)
        return original(program, data, executor)

    wrap(io, "load_inference_model", loading_model)
    wrap(io, "deserialize_persistables", deserializing)


def fix_onnx_export(exporter: ModuleType) -> None:
    """paddle2onnx 2.1 reads as float32 the attributes that Paddle 3.3 saves as float64."""

    def exporting(original: Function, program: str, parameters: str, *rest: Any) -> Any:
        model = read_model(Path(program))
        if parameters:
            check_parameters(model.parameters, Path(parameters))
        if not model.is_json:
            return original(program, parameters, *rest)
        document = json.loads(model.program)
        edit_operators(document["program"], with_float32_attributes)
        # It knows the format by the name.
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(document, file)
            file.flush()
            return original(file.name, parameters, *rest)

    wrap(exporter, "export", exporting)
