# Writes the table of calls.h from the header's declarations:
#
#     cc -E -P tensor.h | awk -f tests/failure/calls.awk tests/failure/kinds.c - > calls.c
#
# A struct among the parameters gives a slot for each field. A type that has no row in kinds.c is an error.

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Splits at each separator that is outside parentheses.
function split_outside(text, pieces, separator,    count, depth, at, letter) {
    split("", pieces)
    count = 1
    for (at = 1; at <= length(text); at++) {
        letter = substr(text, at, 1)
        depth += (letter == "(") - (letter == ")")
        if (letter == separator && depth == 0) count++
        else pieces[count] = pieces[count] letter
    }
    return count
}

# Sets `name`, `type`, and `cast`, which differs from the type for a function pointer.
function read_declarator(text) {
    text = trim(text)
    if (match(text, /\(\*[a-z0-9_]+\)/)) {
        name = substr(text, RSTART + 2, RLENGTH - 3)
        cast = substr(text, 1, RSTART + 1) substr(text, RSTART + RLENGTH - 1)
        type = name "_fn *"
        return
    }
    match(text, /[a-z0-9_]+(\[[0-9]+\])?$/)
    name = substr(text, RSTART)
    type = cast = trim(substr(text, 1, RSTART - 1))
    if (type ~ /^const tensor_/) sub(/^const /, "", type)
}

function add_field(owner, declarator,    count, element) {
    read_declarator(declarator)
    count = match(name, /\[[0-9]+\]/) ? substr(name, RSTART + 1, RLENGTH - 2) + 0 : 0
    for (element = 0; element < count; element++)
        fields[owner, ++field_count[owner]] = cast " " substr(name, 1, index(name, "[")) element "]"
    if (!count) fields[owner, ++field_count[owner]] = declarator
}

function read_struct(owner, body,    lines, names, count, line, at, base) {
    count = split_outside(body, lines, ";")
    for (line = 1; line < count; line++) {
        split_outside(lines[line], names, ",")
        add_field(owner, names[1])
        base = cast
        sub(/ *\*$/, "", base)
        for (at = 2; at in names; at++) add_field(owner, base " " trim(names[at]))
    }
}

# Adds a slot for what read_declarator read, and gives the expression that takes its value.
function add_slot(is_field,    kind, member) {
    kind = type in choices ? "enum" : type
    if (name ~ /^(size|count|capacity)$/ && previous ~ /(void|char|int64_t|double|\*|const) ?\*$/) kind = "extent"
    if (!(kind in known)) {
        print "calls.awk: " function_name " takes " type ", which has no row in kinds.c" | "cat 1>&2"
        failed = 1
    }
    previous = type
    slots = slots sprintf("{\"%s\", \"%s\", %d, %d}, ", kind, name, is_field, type in choices ? choices[type] : 0)
    if (type ~ /_fn \*$/) member = "function"
    else if (type ~ /\*$/) member = "pointer"
    else if (type in members) return "values[" slot_count++ "]." members[type]
    else member = "integer"
    return "(" cast ")values[" slot_count++ "]." member
}

function argument(declarator,    owner, presence, at, literal) {
    read_declarator(declarator)
    owner = type
    sub(/ \*$/, "", owner)
    if (!(owner in field_count) || type in members) return add_slot(0)
    if (owner != type) {
        type = "struct"
        cast = "bool"
        presence = add_slot(0)
    }
    for (at = 1; at <= field_count[owner]; at++) {
        read_declarator(fields[owner, at])
        literal = literal (at > 1 ? ", ." : ".") name " = " add_slot(presence != "")
    }
    literal = "(" owner "){" literal "}"
    return presence ? presence " ? &" literal " : NULL" : literal
}

function report(result_type, expression,    at, text) {
    if (result_type ~ /\*$/) return " note_pointer(\"" result_type "\", " expression ");"
    if (result_type == "_Bool") return " note_failure_value(!" expression ");"
    if (result_type ~ /^int(64_t)?$/) return " note_failure_value(" expression " == -1);"
    if (result_type == "double") return " note_failure_value(isnan(" expression "));"
    for (at = 1; result_type in field_count && at <= field_count[result_type]; at++) {
        read_declarator(fields[result_type, at])
        if (type ~ /\*$/) text = text report(type, expression "." name)
    }
    return text ? text : " (void)" expression ";"
}

function read_function(declaration,    result_type, parameters, count, at, call) {
    sub(/ __attribute__.*/, "", declaration)
    match(declaration, /tensor_[A-Za-z0-9_]+\(/)
    function_name = substr(declaration, RSTART, RLENGTH - 1)
    if (function_name == "tensor_cuda_init") return # tensor_cuda.cuh defines it
    result_type = trim(substr(declaration, 1, RSTART - 1))
    count = split_outside(substr(declaration, RSTART + RLENGTH, length(declaration) - RSTART - RLENGTH), parameters, ",")
    slots = previous = ""
    slot_count = 0
    for (at = 1; at <= count; at++)
        if (parameters[at] !~ /^ *(void|\.\.\.)$/) call = call (at > 1 ? ", " : "") argument(parameters[at])
    call = function_name "(" call ");"
    if (result_type != "void") call = result_type " result = " call report(result_type, "result")
    print "static void call_" function_name "(const value *values) { (void)values; " call " }"
    table = table sprintf("    {\"%s\", call_%s, %d, (const slot[]){%s{0}}},\n", function_name, function_name, slot_count, slots)
}

function read_statement(statement,    opening, closing, owner, enumerators) {
    opening = index(statement, "{")
    closing = match(statement, /\} tensor_[a-z0-9_]+$/)
    owner = substr(statement, closing + 2)
    if (closing && statement ~ /^typedef enum/) choices[owner] = split(statement, enumerators, ",")
    else if (closing) read_struct(owner, substr(statement, opening + 1, closing - opening - 1))
    else if (statement ~ /^extern [^(]*tensor_[A-Za-z0-9_]+\(/) read_function(substr(statement, 8))
}

BEGIN {
    members["double"] = "real"
    members["tensor_dims"] = "dims"
    members["tensor_list"] = "tensors"
    members["tensor_module_list"] = "modules"
    members["tensor_optional"] = "optional"
    members["tensor_scope"] = "scope"
    print "#include \"calls.h\"\n#include <math.h>"
}

FNR == NR {
    if (match($0, /^    (\{|[A-Z]+\()"[^"]*"/)) {
        split($0, quoted, "\"")
        known[quoted[2]]
    }
    next
}

{
    pending = pending " " $0
    braces += gsub(/\{/, "{") - gsub(/\}/, "}")
    if (braces > 0 || $0 !~ /[;}] *$/) next
    gsub(/[ \t]+/, " ", pending)
    sub(/; *$/, "", pending)
    read_statement(trim(pending))
    pending = ""
}

END {
    printf "const call public_calls[] = {\n%s};\n", table
    print "const int public_call_count = sizeof public_calls / sizeof *public_calls;"
    exit failed || pending ~ /[^ ]/
}
