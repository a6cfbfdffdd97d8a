"""Finds a benchmark's files, under a root that the user gives or in a cache filled from pinned addresses."""

from __future__ import annotations

import hashlib
import http.client
import logging
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from fairseq_compgen.data.files import cache_folder, plain_or_gzipped, read_bytes, write_bytes
from fairseq_compgen.errors import CompgenError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PinnedFile:
    name: str
    """Its path relative to --from ROOT, or to the cache."""
    url: str
    sha256: str

    def locate(self, root: Path | None) -> Path:
        """The path of the file or of its gzipped copy, with the checksum verified. Downloads it if need be."""
        path = (root or cache_folder()) / self.name
        if (found := plain_or_gzipped(path)).is_file():
            self._check(read_bytes(found), str(found), path)
            return found
        if root:
            raise CompgenError(f"{path} is missing. {self._remedy(path)}")
        logger.info("downloading %s", self.url)
        try:
            with urllib.request.urlopen(self.url, timeout=60) as response:
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise CompgenError(f"could not download {self.name} ({error}). {self._remedy(path)}") from None
        self._check(content, f"the download of {self.name}", path)
        write_bytes(path, content)
        return path

    def _check(self, content: bytes, what: str, path: Path) -> None:
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise CompgenError(f"{what} has the wrong checksum. {self._remedy(path)}")

    def _remedy(self, path: Path) -> str:
        return f"Save {self.url} as {path}, or pass --from ROOT with the file at ROOT/{self.name}"
