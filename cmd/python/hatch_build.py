"""Compiles the command into the wheel, and copies its Go source into the source package.

GOOS and GOARCH choose the wheel's platform, as they do for go build.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = os.environ.get("DIFFMAP_VERSION", "0.dev0")

# The binary is static, so one wheel serves both glibc and musl. Go needs macOS 12.
PLATFORM_TAGS = {
    ("linux", "amd64"): "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
}

# What the command is built from, within the Go module.
GO_SOURCES = ("go.mod", "go.sum", "cmd/diffmap/*.go", "engine/**/*", "internal/**/*", "knn/**/*", "lanczos/**/*")


class CommandHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        packaged = Path(self.root, "go")
        self._module = packaged if packaged.is_dir() else Path(self.root).parents[1]
        if self.target_name == "sdist":
            self._add_sources(build_data)
        else:
            self._add_command(build_data)

    def _add_sources(self, build_data: dict[str, Any]) -> None:
        for pattern in GO_SOURCES:
            for file in self._module.glob(pattern):
                inside = file.relative_to(self._module)
                if file.is_file() and "testdata" not in inside.parts and not file.name.endswith("_test.go"):
                    build_data["force_include"][str(file)] = f"go/{inside.as_posix()}"

    def _add_command(self, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building diffmap needs Go on the PATH; a released wheel does not")
        system, processor = self._go("env", "GOOS", "GOARCH").split()
        binary = Path(self._folder.name, "diffmap.exe" if system == "windows" else "diffmap")
        flags = f"-ldflags=-s -w -X main.version={self.metadata.version}"
        self._go("build", "-trimpath", "-buildvcs=false", flags, "-o", str(binary), "./cmd/diffmap")

        build_data["force_include"][str(binary)] = f"diffmap/bin/{binary.name}"
        build_data["pure_python"] = False
        if tag := PLATFORM_TAGS.get((system, processor)):
            build_data["tag"] = f"py3-none-{tag}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()

    def _go(self, *arguments: str) -> str:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *arguments], cwd=self._module, env=environment, text=True)
