"""Results of the compiler, kept in the user's cache folder under a digest of all that they depend on.

A file appears whole or not at all, so parallel runs need no lock. An unusable cache only costs time.
"""

import contextlib
import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

MAX_BYTES = 512 << 20
_SUFFIX = ".cached"


def folder() -> Path:
    if chosen := os.environ.get("ASMVM_CACHE_DIR"):
        return Path(chosen).absolute() / "cpp"
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)).absolute() / "asmvm" / "cpp"


def key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:40]


def find(key: str) -> Path | None:
    """The file kept under `key`, which then counts as recently used."""
    path = folder() / f"{key}{_SUFFIX}"
    try:
        os.utime(path)
    except OSError:
        return None
    return path


@contextlib.contextmanager
def writing(key: str) -> Iterator[Path]:
    """A path to write to, whose file is kept under `key` if the block ends well. It may raise `OSError`."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = folder() / f"{key}.{os.urandom(6).hex()}{_SUFFIX}"
    try:
        yield partial
        partial.replace(folder() / f"{key}{_SUFFIX}")
    finally:
        partial.unlink(missing_ok=True)
    _evict()


def load(key: str) -> str | None:
    # zlib's checksum tells a damaged file.
    with contextlib.suppress(OSError, zlib.error):
        if path := find(key):
            return zlib.decompress(path.read_bytes()).decode(errors="surrogateescape")
    return None


def store(key: str, text: str) -> None:
    with contextlib.suppress(OSError), writing(key) as path:
        path.write_bytes(zlib.compress(text.encode(errors="surrogateescape"), 1))


def remembered(key: str, make: Callable[[], str]) -> str:
    if (text := load(key)) is None:
        store(key, text := make())
    return text


def _evict() -> None:
    """Removes the files that were used longest ago, until the rest fit."""
    files = []
    for entry in os.scandir(folder()):
        with contextlib.suppress(OSError):
            if entry.name.endswith(_SUFFIX):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > MAX_BYTES:
            with contextlib.suppress(OSError):
                os.unlink(path)
