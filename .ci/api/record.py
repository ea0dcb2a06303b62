"""Holds tensor.h to the record of what it has promised.

    record.py HEADER RECORD           fails if the header differs from the record
    record.py HEADER RECORD --extend  adds what is new to the record

Neither form accepts a removal or a change. The record has a line for each function, type, field, constant,
macro and switch. A field's line holds its position, so a struct can grow only at its end.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# What a program needs in order to see a declaration, and the flags that supply it.
CONDITIONS = {
    "": ["-DTENSOR_NO_STDIO"],
    " [with stdio]": [],
    " [with TENSOR_MPI]": ["-DTENSOR_MPI"],
    " [with stb_image.h]": ["-DSTBI_INCLUDE_STB_IMAGE_H"],
}
# The header's own plumbing.
PRIVATE = re.compile(r"tensor_private_|TENSOR_(PRIVATE_|API\b|FORMAT\b|H\b)")


def preprocess(header: str, flags: list[str]) -> str:
    text = re.sub(r"^\s*#\s*include\s*<.*$", "", header, flags=re.MULTILINE)
    command = ["cc", "-E", "-P", "-dD", "-undef", "-nostdinc", *flags, "-x", "c", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def split(text: str, separator: str) -> list[str]:
    """At each separator outside all brackets."""
    pieces, depth = [""], 0
    for letter in text:
        depth += (letter in "({[") - (letter in ")}]")
        if letter == separator and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += letter
    return [piece.strip() for piece in pieces if piece.strip()]


def fields(name: str, body: str) -> Iterator[str]:
    declarators = []
    for member in split(body, ";"):
        first, *others = split(member, ",")
        kind = re.sub(r"\**\w+(\[\w+\])?$", "", first)
        declarators += [first] + [kind + other for other in others]
    for position, declarator in enumerate(declarators):
        yield f"field {name} {position}: {declarator}"


def constants(name: str, body: str) -> Iterator[str]:
    for position, constant in enumerate(split(body, ",")):
        yield f"constant {name}: {constant}" + ("" if "=" in constant else f" = {position}")


def entries_of(statement: str) -> Iterator[str]:
    if compound := re.fullmatch(r"(?:typedef )?(struct|enum) \{(.*)\} ?(\w*)", statement):
        kind, body, name = compound.groups()
        yield from (fields if kind == "struct" else constants)(name or "tensor_options", body)
    elif function := re.fullmatch(r"(?:extern|static inline) (.*)", statement):
        yield "function " + function[1]
    else:
        yield "type " + statement


def entries(code: str) -> Iterator[str]:
    for macro in re.findall(r"^#define (TENSOR_\w+(?:\([^)]*\))?)", code, flags=re.MULTILINE):
        yield "macro " + macro
    code = re.sub(r"^#.*$", "", code, flags=re.MULTILINE)
    code = re.sub(r"\) \{$.*?^\}$", ");", code, flags=re.MULTILINE | re.DOTALL)  # bodies of inline functions
    for statement in split(code, ";"):
        yield from entries_of(re.sub(r"(?<=[*(]) ", "", " ".join(statement.split())))


def promises(header: str) -> set[str]:
    usage = header[: header.index("#ifndef TENSOR_H")]
    switches = re.findall(r"^ \*     (?:#define )?(TENSOR_\w+)", usage, flags=re.MULTILINE)
    found = {f"switch {switch}": "" for switch in switches}
    for condition, flags in CONDITIONS.items():
        given = {"macro " + flag.removeprefix("-D") for flag in flags}
        for entry in entries(preprocess(header, flags)):
            if entry not in given and not PRIVATE.search(entry):
                found.setdefault(entry, condition)
    return {entry + condition for entry, condition in found.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("header", type=Path)
    parser.add_argument("record", type=Path)
    parser.add_argument("--extend", action="store_true")
    arguments = parser.parse_args()
    now = promises(arguments.header.read_text(encoding="utf-8"))
    recorded = set(arguments.record.read_text(encoding="utf-8").splitlines())

    if broken := sorted(recorded - now):
        print("Programs may rely on these, which were removed or changed:", *broken, sep="\n  ")
        return 1
    if arguments.extend:
        arguments.record.write_text("".join(line + "\n" for line in sorted(now)), encoding="utf-8")
    elif added := sorted(now - recorded):
        print("These are new. If they are meant to be public for good, run `make api`:", *added, sep="\n  ")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
