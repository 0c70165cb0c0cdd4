"""Runs the Python programs of the docs as written. As a script, it needs no pytest."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A program, and perhaps what it prints.
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def test_the_programs_print_what_the_docs_show():
    manual, readme = (
        BLOCK.findall((ROOT / page).read_text("utf-8")) for page in ("docs/python.md", "README.md")
    )
    assert manual[0][0].count("\n") == 10
    for program, shown in manual + readme:
        printed = subprocess.check_output([sys.executable, "-W", "error", "-c", program], text=True)
        print(printed, end="")
        assert printed == shown or not shown


if __name__ == "__main__":
    test_the_programs_print_what_the_docs_show()
