"""Text in and out of plain or compressed files, and the format that a file's name implies."""

import contextlib
import importlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

from .._memory import default_memory_limit

type FilePath = str | os.PathLike[str]

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_OTHER_EXTENSIONS = {"mc": "maxcut"}
_BLOCK_BYTES = 1 << 22
# The bytes, their text and the model that it describes must all fit.
_SHARE_OF_MEMORY = 0.25


def format_of(path: Path, given: str | None, known: Sequence[str]) -> str:
    if given is None:
        plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path
        implied = plain.suffix[1:].lower()
        implied = _OTHER_EXTENSIONS.get(implied, implied)
        if implied not in known:
            raise ValueError(f"{path}: the name gives no format; choose one of {', '.join(known)}")
        return implied
    if not isinstance(given, str) or given.lower() not in known:
        raise ValueError(f"format is {given!r}, not one of {', '.join(known)}")
    return given.lower()


def _through_compressor(file: IO[bytes], path: Path) -> IO[bytes]:
    module = _COMPRESSORS.get(path.suffix.lower())
    if module is None:
        return file
    library, mode = importlib.import_module(module), "wb" if file.writable() else "rb"
    if module == "gzip":  # its header would otherwise hold the name of a draft
        return cast(IO[bytes], library.GzipFile(path.name, mode, fileobj=file))
    return cast(IO[bytes], library.open(file, mode))


def _read_bytes(path: Path) -> bytes | bytearray:
    limit = _SHARE_OF_MEMORY * default_memory_limit()
    too_large = f"the text is over {limit / 2**20:.0f} MiB, a quarter of the memory limit"
    with path.open("rb", buffering=0) as file, _through_compressor(file, path) as stream:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        if stream is file and size > 0:
            if size > limit:
                raise ValueError(too_large)
            return file.read()
        content = bytearray()
        try:
            while len(content) <= limit and (block := stream.read(_BLOCK_BYTES)):
                content += block
        except Exception as error:  # the compressors' errors have no common base
            raise ValueError(f"cannot be decompressed: {error}") from error
    if len(content) > limit:
        raise ValueError(too_large)
    return content


def read_text(path: Path) -> str:
    try:
        return _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line}: the text is not UTF-8; save it in that encoding") from None


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole, and is removed otherwise."""
    # A pipe cannot be replaced, and /dev/stdout may lead to a file that others are writing to.
    if str(path.parent) in ("/dev", "/dev/fd") or (path.exists() and not path.is_file()):
        with path.open("ab") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".summax-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    with naming(path), replacing(path) as file, _through_compressor(file, path) as stream:
        yield stream
