"""Prints the declarations of tensor.h as a page of Markdown:  reference.py HEADER"""

import re
import sys
from pathlib import Path

OPENING = """\
# Reference

Every public name of `tensor.h`, with its contract. `make api` generates this page from the header.
Unless a comment says otherwise, a call means what PyTorch's call of that name means: see
[Coming from PyTorch](from-pytorch.md).
"""
# A group's one-line heading, if the section opens a group; then the section's title and introduction.
SECTION = re.compile(r"^(?:/\* ([^\n]*) \*/\n\n?)?/\* ---- ([^\n]*?) -+(?: \*/$|\n(.*?) ?\*/$)", re.M | re.S)


def prose(comment: str) -> str:
    """Indented paragraphs are code, and stay as they are. In the rest, only `code` is markup."""
    paragraphs = re.sub(r"^ \* ?", "", comment, flags=re.M).strip("\n").split("\n\n")
    markup = re.compile(r"(`[^`]*`)|([*<\[]|_(?!\w))")
    return "\n\n".join(
        text if text.startswith("    ") else markup.sub(lambda found: found[1] or "\\" + found[2], text)
        for text in paragraphs
    )


def declarations(code: str) -> str:
    """What a C programmer may use: no C++ spellings, bodies or private helpers."""
    code = re.sub(r"^#ifdef __cplusplus\n.*?^#else\n(.*?)^#endif\n", r"\1", code, flags=re.M | re.S)
    code = re.sub(r"^(#define \w+\([^)]*\))(.*\\\n)*.*", r"\1", code, flags=re.M)
    code = re.sub(r"^(static inline .*?\)) \{$.*?^\}$", r"\1;", code, flags=re.M | re.S)
    code = re.sub(r"^#define TENSOR_PRIVATE_.*\n", "", code, flags=re.M)
    code = re.sub(r"^/\* Not for users.*?\n\n", "", code, flags=re.M | re.S)
    code = re.sub(r"^static inline [^(]*tensor_private_.*\n+", "", code, flags=re.M)
    code = re.sub(r"^TENSOR_API\s+([^;]*);", lambda found: prototype(found[1]), code, flags=re.M)
    return code.strip()


def prototype(text: str) -> str:
    """On one line, so that a search finds all of it."""
    return re.sub(r"(?<=[*(]) | TENSOR_FORMAT\(.*", "", " ".join(text.split())) + ";"


def link(title: str) -> str:
    anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
    return f"[{title}](#{anchor})"


def page(header: str) -> str:
    public = header[: header.index("#endif\n\n#if defined(TENSOR_IMPLEMENTATION)")]
    pieces = SECTION.split(public)[1:]
    contents, sections = [OPENING, "\n- **Basics:**"], []
    for at in range(0, len(pieces), 4):
        group, title, introduction, code = pieces[at : at + 4]
        contents.append((f"\n- **{group}:**" if group else ";" if at else "") + " " + link(title))
        parts = [f"## {title}", prose(introduction or ""), f"```h\n{declarations(code)}\n```"]
        sections.append("\n\n".join(filter(None, parts)))
    return "\n\n".join(["".join(contents), *sections])


if __name__ == "__main__":
    print(page(Path(sys.argv[1]).read_text(encoding="utf-8")))
