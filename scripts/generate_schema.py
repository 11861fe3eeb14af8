"""Writes docs/report.schema.json from the report's types. With --check, fails if it has drifted."""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from arraylens.features.report.files.json_file import LONG_INTEGER
from arraylens.features.report.records import FORMAT_VERSION, Report

TARGET = Path(__file__).parent.parent / "docs" / "report.schema.json"


def with_long_integers(node: Any) -> Any:
    """Let each integer that may pass 2**53 be a string of digits too."""
    if isinstance(node, list):
        return [with_long_integers(item) for item in node]
    if not isinstance(node, dict):
        return node
    rest = {key: with_long_integers(item) for key, item in node.items() if key != "tsType"}
    long = {"type": ["integer", "string"], "pattern": LONG_INTEGER}
    return rest | long if "tsType" in node else rest


def schema() -> str:
    """The JSON Schema of the current format."""
    _, definitions = msgspec.json.schema_components([Report])
    root = definitions.pop("Report")
    root["properties"]["format_version"] = {"const": FORMAT_VERSION}
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "title": f"An arraylens report, format {FORMAT_VERSION}",
        "$defs": definitions,
    }
    return json.dumps(with_long_integers(whole), indent=2) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_text(schema(), encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != schema():
        sys.exit("docs/report.schema.json is out of date. Run `python scripts/generate_schema.py`.")
