"""Paddle's two model formats, read into one form and written back as they came."""

import codecs

from .graph import Program
from .json_format import JsonProgram
from .protobuf_format import ProtobufProgram


def read_program(data: bytes) -> Program:
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    return JsonProgram(data) if is_json else ProtobufProgram(data)
