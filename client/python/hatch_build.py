"""Compiles the repository's schemas into the package, so that proto/ remains their only source."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCHEMAS = [
    "tilecast/v1/spec_service.proto",
    "tilecast/v1/tensor_service.proto",
    "tilecast/wire/status_details.proto",
]


class CompileSchemas(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():
            return  # A source distribution already contains the compiled schemas.
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=../../proto"]
        output = ["--include_imports", "--descriptor_set_out=src/tilecast/schemas.binpb"]
        subprocess.run([*protoc, *output, *SCHEMAS], cwd=root, check=True)
