# Joins the parts into one header:  awk -f src/join.awk src/tensor.h > tensor.h
#
# Each #include "path" is replaced by that file under a banner. A .h or .c part appears once, without its
# include guard. A template (.inc) appears wherever it is included, by name or through TENSOR_TEMPLATE.
#
# src/tensor_cuda.cuh is joined in the same way. It includes tensor.h, and so leaves out the public headers.
# It repeats the private ones, for when tensor.h's implementation is in another file.

function emit(line) {
    if (line != "" || previous != "") print line
    previous = line
}

function quoted(line) {
    sub(/^[^"]*"/, "", line)
    sub(/".*/, "", line)
    return line
}

function banner(path,    rule) {
    rule = "/* ==== " path " "
    while (length(rule) < 107) rule = rule "="
    emit("")
    emit(rule " */")
}

function handle(line) {
    if (line ~ /^#define TENSOR_TEMPLATE "/) template = quoted(line)
    else if (line ~ /^#include TENSOR_TEMPLATE/) include(template)
    else if (line == "#include \"tensor.h\"") emit(line)
    else if (line ~ /^#include "/) include(quoted(line))
    else if (line !~ /^\/\* clang-format o(n|ff) \*\/$/) emit(line)
}

function include(path,    file, lines, count, status, line, guard, first, at, is_shared) {
    if (path !~ /\.inc$/ && seen[path]++) return
    if (is_companion && path ~ /\/api\//) return
    is_shared = is_companion && path ~ /\.h$/ && path !~ /^cuda\//
    file = root path
    while ((status = (getline line < file)) > 0) lines[++count] = line
    close(file)
    if (status < 0) {
        print "join.awk: cannot read " file | "cat 1>&2"
        exit 1
    }

    # What a part includes at its top goes before its banner, so that its opening comment stays with its code.
    for (first = 1; first <= count && lines[first] !~ /^#/; first++) continue
    if (path ~ /\.(h|cuh)$/ && lines[first] ~ /^#ifndef TENSOR_.*_(H|CUH)$/) {
        guard = first
        first += 2
        count--
    }
    for (at = first; at <= count && lines[at] ~ /^(#include ["<].*\.(h|cuh)[">].*)?$/; at++)
        if (lines[at] ~ /^#include "/) include(quoted(lines[at]))

    if (path !~ /\/api\//) banner(path)
    if (is_shared) emit("#ifndef TENSOR_IMPLEMENTED")
    for (at = 1; at <= count; at++)
        if (!guard || (at != guard && at != guard + 1)) handle(lines[at])
    if (is_shared) emit("#endif")
    emit("")
}

FNR == 1 {
    is_companion = FILENAME ~ /\.cuh$/
    root = FILENAME
    sub(/[^\/]*$/, "", root)
    emit("/* Generated from src/ by `make`: edit the parts there, not this file. */")
    emit("")
}

{ handle($0) }
