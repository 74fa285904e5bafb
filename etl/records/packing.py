"""Layouts and documents as bytes, for the files in the store. Not a pickle: a store may be shared."""

from typing import Any, TypeVar

import msgspec
import numpy as np
import zstandard

Record = TypeVar("Record")


def _encode_array(array: Any) -> Any:
    return array.dtype.str, array.shape, array.tobytes()


def _decode_array(_: type, packed: Any) -> Any:
    dtype, shape, content = packed
    return np.frombuffer(content, dtype).reshape(shape).copy()


def pack(record: object) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(record, enc_hook=_encode_array), 1)


def unpack(packed: bytes, kind: type[Record]) -> Record:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=kind, dec_hook=_decode_array)
