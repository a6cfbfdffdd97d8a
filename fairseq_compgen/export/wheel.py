"""Builds this package for pip (PEP 517). It only packs files, so installing needs no build tool to be fetched."""

from __future__ import annotations

import base64
import email
import hashlib
import tarfile
import zipfile
from pathlib import Path
from typing import Any

_WHEEL = b"Wheel-Version: 1.0\nGenerator: fairseq-compgen\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    package, stem = _names()
    files = {path.as_posix(): path.read_bytes() for path in _files(package)}
    files |= {f"{stem}.dist-info/METADATA": Path("PKG-INFO").read_bytes(), f"{stem}.dist-info/WHEEL": _WHEEL}
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items())
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    with zipfile.ZipFile(Path(wheel_directory, built := f"{stem}-py3-none-any.whl"), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return built


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    package, stem = _names()
    with tarfile.open(Path(sdist_directory, built := f"{stem}.tar.gz"), "w:gz") as archive:
        for path in (*map(str, _files(package)), "PKG-INFO", "pyproject.toml", Path(__file__).name):
            archive.add(path, f"{stem}/{path}")
    return built


def _names() -> tuple[str, str]:
    """The package's folder, and the start of a built file's name."""
    about = email.message_from_bytes(Path("PKG-INFO").read_bytes())
    return about["Name"], f"{about['Name'].lower()}-{about['Version']}"


def _files(package: str) -> list[Path]:
    return sorted(path for path in Path(package).rglob("*") if path.is_file() and "__pycache__" not in path.parts)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
