"""Every loader names a damaged or swapped file and the cause, and takes a file that is whole."""

import codecs
import io
import json
import os
import struct
import tracemalloc
from contextlib import contextmanager

import paddle
import pytest
from paddle import inference, nn, static
from small_models import Built, Saved, ask, assert_close, old_product, random, record

from paddle_kernels.parameter_files import read_records

X, W = random(3, 8), random(8, 8)


@pytest.fixture(params=["json", "pdmodel"])
def model(request, tmp_path):
    if request.param == "json":
        return Built(tmp_path, lambda x, w: [x @ w], [-1, 8], W)
    return old_product(tmp_path, W)


@contextmanager
def in_format_of(model):
    if model.program.suffix == ".json":
        yield
    else:
        with paddle.pir_utils.DygraphOldIrGuard():
            yield


def load_inference_model(model, *prefix, **names):
    with in_format_of(model), paddle.base.framework._dygraph_guard(None):
        static.load_inference_model(*prefix or [model.prefix], static.Executor(), **names)


def load_from_folder(model):
    names = {"model_filename": model.program.name, "params_filename": model.parameters.name}
    load_inference_model(model, str(model.program.parent), **names)


def jit_load(model):
    with in_format_of(model):
        paddle.jit.load(model.prefix)


LOADERS = {
    "predictor": lambda model: model.predictor(),
    "pool": lambda model: inference.PredictorPool(model.config(), 2),
    "buffers": lambda model: inference.create_predictor(model.config(in_buffers=True)),
    "jit.load": jit_load,
    "load_inference_model": load_inference_model,
    "load_inference_model of a folder": load_from_folder,
}
HUGE = struct.pack("<IQII", 0, 0, 0, 9) + b"\x08\x05\x10\x80\x80\x80\x80\x80\x40"
# Each gives the new content from the old program and parameters, and has words of its error.
PARAMETERS = {
    "empty": (lambda _, old: b"", "holds 0 parameters"),
    "cut in a header": (lambda _, old: old[:14], "cut short"),
    "one byte short": (lambda _, old: old[:-1], "cut short"),
    "one more": (lambda _, old: old + old, "more parameters"),
    "with a newline": (lambda _, old: old + b"\n", "cut short"),
    "another shape": (lambda _, old: record(random(4, 16)), r"another model.*\[4, 16\] for w0"),
    "terabytes": (lambda _, old: HUGE, "cut short"),
    "the program": (lambda old, _: old, "not a file of parameters"),
    "zeros": (lambda _, old: bytes(len(old)), "not a file of parameters"),
}
PROGRAMS = {
    "empty": (lambda old, _: b"", "empty"),
    "cut": (lambda old, _: old[: len(old) // 2], "cut short"),
    "the parameters": (lambda _, old: old, "swapped"),
    "a web page": (lambda old, _: b"<!DOCTYPE html><title>404</title>", "neither JSON"),
    "other JSON": (lambda old, _: b'{"hidden_size": 768}', "not laid out"),
    "deep JSON": (lambda old, _: b'{"a":' + b"[" * 100_000, "damaged"),
    "a lost value": (
        lambda old, _: old.replace(b'{"%":1}', b'{"%":9}').replace(b"\x12\x02w0", b"\x12\x02w9"),
        "nothing gives|undeclared",
    ),
}


@pytest.mark.parametrize("loader", LOADERS)
def test_damage_is_named(loader, model):
    LOADERS[loader](model)
    whole = model.program.read_bytes(), model.parameters.read_bytes()
    for file, damages in ((model.parameters, PARAMETERS), (model.program, PROGRAMS)):
        name = "buffer" if loader == "buffers" else file.name
        for damage, words in damages.values():
            file.write_bytes(damage(*whole))
            with pytest.raises(ValueError, match=f"{name}: .*({words})"):
                LOADERS[loader](model)


def test_a_large_file_in_the_wrong_place_is_not_read(model):
    os.truncate(model.parameters, 1 << 30)
    model.program, model.parameters = model.parameters, model.program
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="swapped"):
            model.predictor()
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


def test_a_missing_file_is_named(model):
    config = model.config()
    model.parameters.unlink()
    with pytest.raises(RuntimeError, match=f"{model.parameters.name}: No such file"):
        inference.create_predictor(config)


def test_an_unknown_operator_is_named(model):
    model.program.write_bytes(model.program.read_bytes().replace(b"matmul", b"matmud"))
    with pytest.raises((ValueError, RuntimeError), match=f"(?s){model.program.name}: .*matmud"):
        model.predictor()


def test_a_folder_with_a_file_for_each_parameter(model):
    folder = model.program.parent
    model.program.rename(folder / f"__model__{model.program.suffix}".removesuffix(".pdmodel"))
    weight = model.parameters.rename(folder / "w0")
    assert_close(ask(inference.create_predictor(inference.Config(str(folder))).clone(), X), X @ W)
    weight.write_bytes(record(W)[:-4])
    with pytest.raises(ValueError, match="w0: it is cut short"):
        inference.create_predictor(inference.Config(str(folder)))


def test_json_as_an_editor_saves_it(tmp_path):
    model = Built(tmp_path, lambda x, w: [x @ w], [-1, 8], W)
    text = json.dumps(json.loads(model.program.read_text()), indent=2)
    model.program.write_bytes(codecs.BOM_UTF8 + f"\n{text}\n\n".replace("\n", "\r\n").encode())
    assert_close(ask(model.predictor(), X), X @ W)
    assert_close(paddle.jit.load(model.prefix)(paddle.to_tensor(X)).numpy(), X @ W)


def test_a_parameter_that_is_not_saved_is_not_missed(tmp_path):
    model = Saved(tmp_path, nn.LSTM(8, 4), [None, 3, 8])
    assert "non_persistable" in model.program.read_text()
    assert_close(ask(model.predictor(), X[None]), model.layer(paddle.to_tensor(X[None]))[0].numpy())


def test_records_with_lod():
    first, second = read_records(io.BytesIO(data := record(W, [[0, 3, 8]]) + record(X)))
    assert (first.has_lod, first.shape, data[first.values : first.end]) == (
        True,
        (8, 8),
        W.tobytes(),
    )
    assert (second.has_lod, second.start, second.end) == (False, first.end, len(data))


def test_a_persistable_input_counts_as_a_parameter(tmp_path):
    model = Built(tmp_path, lambda x, w: [x @ w], [-1, 8], W)
    document = json.loads(model.program.read_text())
    operators = document["program"]["regions"][0]["blocks"][0]["ops"]
    (data,) = (operator for operator in operators if operator["#"] == "1.data")
    true = {"#": "0.a_array", "D": [{"#": "0.a_bool", "D": True}]}
    data["OA"].append({"N": "persistable", "AT": true})
    data["O"][0]["TT"]["D"][1] = X.shape
    model.program.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="holds 1 parameters, and the model has 2"):
        load_inference_model(model)
    model.parameters.write_bytes(record(W) + record(X))
    load_inference_model(model)
