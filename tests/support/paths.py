from pathlib import Path

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests/samples/format-1"
