"""The bytes of a path, of standard input or of an open file."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from exactbnp.errors import InputError, LimitError
from exactbnp.reading.options import refusal

MAX_BYTES = 2**30
PIECE_SIZE = 2**16  # its cells then fit the processor's cache
SMALLER = "count the species with another tool, and give their abundances or a frequency table"

_GZIP = b"\x1f\x8b"
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*((//|```).*\s+)?(\{\s*["}]|\[\s*(["{\[\]]|[\d.]+\s*,))')
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV",
    rb"\x89HDF": "an HDF5 file; for a BIOM table, run `biom convert --to-tsv`",
    rb"\xfd7zXZ": "compressed with xz; unpack it first",
    rb"BZh\d1AY": "compressed with bzip2; unpack it first",
    rb">.*\n[A-Za-z*-]+\r?\n": "a FASTA file; give the label of each sequence, or their counts",
    rb"@.*\n[A-Za-z.]+\r?\n\+": "a FASTQ file; give the label of each read, or their counts",
}


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    part: str | None = None  # the NAME of FILE::NAME
    encoding: str | None = None

    def is_json(self) -> bool:
        return _JSON.match(self.data[:1000]) is not None

    def lines(self) -> Iterator[str]:
        return (line for piece in self.pieces() for line in io.StringIO(piece))

    def pieces(self, longest: int = -1) -> Iterator[str]:
        """The text in runs of whole lines. A line past `longest` characters may be cut, to spare memory."""
        try:
            file = io.TextIOWrapper(io.BytesIO(self.data), encoding=self.encoding or "utf-8-sig")
            last = ""
            while piece := file.read(max(PIECE_SIZE, 32 * len(last))) + (last := file.readline(longest)):
                if "\0" in piece:
                    raise UnicodeError
                yield piece
        except LookupError:
            raise InputError(f"there is no text encoding {self.encoding!r}") from None
        except UnicodeError:
            raise refusal(
                f"{self.name} is not {self.encoding or 'UTF-8'} text",
                ("Excel's plain CSV, in western Europe and the Americas", {"encoding": "cp1252"}),
                ("Excel's Unicode text, or the output of PowerShell", {"encoding": "utf-16"}),
            ) from None


def load(source: Any, encoding: str | None = None) -> Source:
    """Read a source whole, unpacking gzip."""
    name, part = "the data", None
    try:
        if hasattr(source, "read"):
            name = source.name if isinstance(getattr(source, "name", None), str) else name
            data = _read(source, name)
            encoding = None if isinstance(source, io.TextIOBase) else encoding  # it has decoded its bytes already
        elif isinstance(source, str | os.PathLike):
            name = os.fsdecode(source)
            if "\0" in name or "\n" in name:
                raise InputError("a path is needed, not the text of a file; wrap text in io.StringIO")
            if "::" in name and not os.path.exists(name):
                name, _, part = name.rpartition("::")
            if name == "-":
                name = "standard input"
                data = _read(getattr(sys.stdin, "buffer", sys.stdin or io.BytesIO()), name)
            else:
                with open(os.path.expanduser(name), "rb") as file:
                    data = _read(file, name, os.fstat(file.fileno()).st_size)
        else:
            raise InputError(
                f"cannot read a {type(source).__name__}: give a path, an open file, a dict, an array or a DataFrame, "
                "or use Sample.from_abundances, from_frequencies or from_labels"
            )
        if data.startswith(_GZIP):
            data = _read(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a damaged or incomplete gzip file ({error})") from error
    except (OSError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from error
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, data[:10_000]):
            raise InputError(f"{name} is {what}")
    return Source(name, data, part, encoding)


def _read(file: IO[Any] | gzip.GzipFile, name: str, known_size: int = 0) -> bytes:
    whole = io.BytesIO()
    while piece := file.read(2**20):
        whole.write(piece.encode() if isinstance(piece, str) else piece)
        if max(whole.tell(), known_size) > MAX_BYTES:
            raise LimitError(f"{name} holds more than the limit of {MAX_BYTES / 2**20:,.0f} MiB, unpacked; {SMALLER}")
    return whole.getvalue()
