"""Atomic, versioned ``.npz`` files that hold a state: nested dicts, lists, scalars and arrays."""

import contextlib
import hashlib
import json
import os
import tokenize
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

State: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Selection:
    """Rows of an array, copied only while they are written, so that saving takes little memory."""

    array: np.ndarray
    rows: np.ndarray

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.array[self.rows], dtype)


def _flatten(state: State) -> tuple[str, dict[str, Any]]:
    arrays: dict[str, np.ndarray | Selection] = {}

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray | Selection):
            raise TypeError(f"a state cannot hold a {type(value).__name__}")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    return json.dumps(state, default=refer, sort_keys=True), arrays


def fingerprint(state: State) -> str:
    """A hash that is equal for equal states."""
    text, arrays = _flatten(state)
    digest = hashlib.sha256(text.encode())
    for array in map(np.asarray, arrays.values()):
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@contextlib.contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is written whole."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write(path: PathLike, state: State, *, compress: bool = True, durable: bool = True) -> None:
    text, arrays = _flatten(state)
    members: dict[str, Any] = {
        "format_version": np.array(FORMAT_VERSION),
        "state": np.frombuffer(text.encode(), np.uint8),
        **arrays,
    }
    with replacing(path, durable=durable) as file:
        (np.savez_compressed if compress else np.savez)(file, **members)


@contextlib.contextmanager
def reading(path: PathLike, max_bytes: float = MAX_MODEL_BYTES) -> Iterator[State]:
    """The state in a file. Whatever the block then finds wrong with it is blamed on the file."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                assert archive.zip is not None
                if sum(member.file_size for member in archive.zip.infolist()) > max_bytes:
                    raise ValueError(f"it unpacks to more than the limit of {max_bytes} bytes")
                version = int(archive["format_version"])
                if not 1 <= version <= FORMAT_VERSION:
                    raise ValueError(
                        f"it has format version {version}, and this hscfeat reads up to "
                        f"{FORMAT_VERSION}; upgrade hscfeat"
                    )
                member = cache(archive.__getitem__)  # or references could multiply the size
                state = json.loads(
                    archive["state"].tobytes(),
                    object_hook=lambda item: member(item["$array"]) if "$array" in item else item,
                )
            yield state
        except (
            ArithmeticError,
            AttributeError,
            EOFError,
            LookupError,
            MemoryError,
            OSError,
            RuntimeError,
            SyntaxError,
            TypeError,
            ValueError,
            tokenize.TokenError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ValueError(f"{path} is not a usable hscfeat file: {error}") from error
