"""Takes the code samples out of the manual, for the tests to run. A sample is named for its page and its heading."""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
HEADING_OR_SAMPLE = re.compile(r"^#+ (?P<heading>[^\n]*)|^```(?P<language>\w*)\n(?P<code>.*?)^```", re.M | re.S)
DECLARATION = re.compile(r"#include|struct |template |Array \w+\(.*\) \{")


def samples(language: str) -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    for page in PAGES:
        heading = ""
        for match in HEADING_OR_SAMPLE.finditer(page.read_text()):
            heading = match["heading"] or heading
            if match["language"] == language:
                found[re.sub(r"\W+", "_", f"{page.stem} {heading}".lower())] += match["code"] + "\n"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path, help="the C++ file that includes the samples")
    parser.add_argument("folder", type=Path, help="gets NAME.inc with the statements, and NAME.h with the declarations")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    files: dict[str, str] = defaultdict(str)
    for name, code in samples("cpp").items():
        for paragraph in re.split(r"\n\n(?=\S)", code):
            files[name + (".h" if DECLARATION.match(paragraph) else ".inc")] += paragraph.rstrip() + "\n"
    for name, code in files.items():
        if f'"samples/{name}"' not in options.test.read_text():
            sys.exit(f"{options.test} does not include samples/{name}")
        file = options.folder / name
        if not file.exists() or file.read_text() != code:  # So that a change to the prose compiles nothing.
            file.write_text(code)


if __name__ == "__main__":
    main()
