# SPDX-License-Identifier: MIT
"""Make the table of `tessera regs`, and the register reference, from struct tsr_hw_control.

A register is a __le32 with its meaning in a comment, beside it or just above. A group of them
follows a blank line and a comment that begins "Written by the ...".
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BEGIN = "<!-- From here to the end mark, register_table.py writes this page. -->\n"
END = "<!-- End mark. -->\n"

COMMENT = r"/\*((?:(?!\*/).)*)\*/"
MEMBER = re.compile(rf"\s*(?:{COMMENT}\s*)?__le32 (\w+)(?:\[(\d+)\])?;(?: {COMMENT})?", re.DOTALL)
GROUP = re.compile(r"\s*/\*[\s*]*Written by the (card|firmware|host|boot ROM)\b.*?\*/", re.DOTALL)
ENUMERATOR = re.compile(rf"(\w+) = (\w+),(?: {COMMENT})?")

# How a value is shown, by what its meaning says. The first that matches decides.
FORMS = {
    r"enum \w+": "NAMED",
    r"major << 16 \| minor": "VERSION",
    r"TSR_HW_MAGIC": "LETTERS",
    r"DMA address": "ADDRESS",
    r"device addresses": "SIZE",
    r"": "NUMBER",
}


@dataclass(frozen=True)
class Register:
    name: str
    offset: int
    writer: str
    meaning: str

    @property
    def enum(self) -> str | None:
        match = re.search(r"enum (\w+)", self.meaning)
        return match[1] if match else None

    @property
    def form(self) -> str:
        return next(form for words, form in FORMS.items() if re.search(words, self.meaning))


def body(header: str, declaration: str) -> str:
    match = re.search(rf"^{declaration} {{\n(.*?)^}};", header, re.DOTALL | re.MULTILINE)
    if not match:
        sys.exit(f"the header has no {declaration}")
    return match[1]


def prose(comment: str) -> str:
    return " ".join(re.sub(r"^\s*\*", "", comment, flags=re.MULTILINE).split())


def registers(header: str) -> Iterator[Register]:
    offset = 0
    for group in body(header, "struct tsr_hw_control").split("\n\n"):
        heading = GROUP.match(group)
        if not heading:
            sys.exit(f'this group must begin with a comment "Written by the ...":\n{group}')
        rest = group[heading.end() :].rstrip()
        while rest:
            member = MEMBER.match(rest)
            if not member:
                sys.exit(f"a register must be a __le32: {rest.strip().splitlines()[0]}")
            above, name, count, beside = member.groups()
            meaning = prose(beside or above or "")
            if name.endswith("_hi"):
                meaning = f"the high half of @{name.removesuffix('_hi')}_lo"
            if not name.startswith("reserved"):
                if count or not meaning:
                    sys.exit(f"{name} must be one __le32, with its meaning in a comment")
                yield Register(name, offset, heading[1], meaning)
            offset += 4 * int(count or 1)
            rest = rest[member.end() :]


def enumerators(header: str, enum: str) -> Iterator[tuple[str, str, str]]:
    """Give the short name, the value and the meaning of each."""
    for name, value, comment in ENUMERATOR.findall(body(header, f"enum {enum}")):
        yield name.removeprefix(enum.upper() + "_").lower(), value, prose(comment)


def c_rows(header: str) -> Iterator[str]:
    for row in registers(header):
        names = "NULL"
        if row.enum:
            pairs = "".join(f'{{ "{n}", {v} }}, ' for n, v, _ in enumerators(header, row.enum))
            names = f"(const struct value_name[]){{ {pairs}{{ 0 }} }}"
        meaning = json.dumps(row.meaning.replace("@", ""))
        yield f'ROW({row.name}, {row.offset}, {row.form}, "{row.writer}", {meaning}, {names})'


def marked_up(meaning: str) -> str:
    code = r"@(\w+)|(TSR_HW_\w+|enum \w+|major << 16 \| minor)"
    return re.sub(code, lambda match: f"`{match[1] or match[2]}`", meaning).replace("|", r"\|")


def reference(header: str) -> Iterator[str]:
    rows = list(registers(header))
    yield from ("", "| offset | register | written by | meaning |", "| --- | --- | --- | --- |")
    for row in rows:
        yield f"| {row.offset:#05x} | `{row.name}` | {row.writer} | {marked_up(row.meaning)} |"
    for row in rows:
        if row.enum:
            yield from ("", f"| `{row.name}` | name | note |", "| --- | --- | --- |")
            for name, value, meaning in enumerators(header, row.enum):
                yield f"| {value} | `{name}` | {marked_up(meaning)} |"
    yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path, help="uapi/tessera/hw.h")
    parser.add_argument("page", type=Path, nargs="?", help="rewrite this, and print no C")
    args = parser.parse_args()
    header = args.header.read_text(encoding="utf-8")
    if not args.page:
        print("\n".join(c_rows(header)))
        return
    before, _, rest = args.page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        sys.exit(f"{args.page} lacks these two lines:\n{BEGIN}{END}")
    table = "".join(f"{line}\n" for line in reference(header))
    args.page.write_text(before + BEGIN + table + END + after, encoding="utf-8")


if __name__ == "__main__":
    main()
