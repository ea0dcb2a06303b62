# Joins the parts into one header:  awk -f src/join.awk src/tensor.h > tensor.h
#
# Each #include "path" is replaced by that file under a banner. A .h or .c part appears once, without its
# include guard. A template (.inc) appears wherever it is included, by name or through TENSOR_TEMPLATE.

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
    else if (line ~ /^#include "/) include(quoted(line))
    else if (line !~ /^\/\* clang-format o(n|ff) \*\/$/) emit(line)
}

function include(path,    file, lines, count, status, line, guard, first, at) {
    if (path !~ /\.inc$/ && seen[path]++) return
    file = root path
    while ((status = (getline line < file)) > 0) lines[++count] = line
    close(file)
    if (status < 0) {
        print "join.awk: cannot read " file | "cat 1>&2"
        exit 1
    }

    # What a part includes at its top goes before its banner, so that its opening comment stays with its code.
    for (first = 1; first <= count && lines[first] !~ /^#/; first++) continue
    if (path ~ /\.h$/ && lines[first] ~ /^#ifndef TENSOR_.*_H$/) {
        guard = first
        first += 2
        count--
    }
    for (at = first; at <= count && lines[at] ~ /^(#include ["<].*\.h[">].*)?$/; at++)
        if (lines[at] ~ /^#include "/) include(quoted(lines[at]))

    if (path !~ /\/api\//) banner(path)
    for (at = 1; at <= count; at++)
        if (!guard || (at != guard && at != guard + 1)) handle(lines[at])
    emit("")
}

FNR == 1 {
    root = FILENAME
    sub(/[^\/]*$/, "", root)
    emit("/* Generated from src/ by `make`: edit the parts there, not this file. */")
    emit("")
}

{ handle($0) }
