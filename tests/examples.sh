#!/bin/sh
# Runs the examples, and the C in the README and docs, and reports as a suite does. Each must exit with 0 and
# print, in order, the text of its /* => ... */ comments; any run of white space counts as one space.
#
# From the environment: BUILD, which holds the built examples; COMPILE, a compiler with its flags; and LINK, the
# compiled library with what it needs.
passed=0 failed=0

prints_what_it_says() { # source, output
    awk 'FNR == NR {
             if (match($0, /\/\* => .* \*\//)) expected[++count] = substr($0, RSTART + 6, RLENGTH - 9)
             next
         }
         { output = output " " $0 }
         END {
             gsub(/[ \t]+/, " ", output)
             for (line = 1; line <= count; line++) {
                 gsub(/[ \t]+/, " ", expected[line])
                 at = index(output, expected[line])
                 if (!at) { print "expected: " expected[line]; exit 1 }
                 output = substr(output, at + length(expected[line]))
             }
         }' "$1" "$2"
}

check() { # source, program
    if (cd "${2%/*}" && "./${2##*/}") >"$2.out" 2>&1 && prints_what_it_says "$1" "$2.out"; then
        passed=$((passed + 1))
    else
        echo "FAIL $1" && cat "$2.out"
        failed=$((failed + 1))
    fi
}

# Writes each ```c block as a program. One without a main becomes the body of one, which fails on an error.
extract() { # page, prefix of the files
    awk -v prefix="$2" '
        /^```c$/ { inside = 1; code = ""; file = prefix "-" FNR ".c"; next }
        inside && /^```$/ {
            inside = 0
            if (code ~ /int main\(/) printf "%s", code > file
            else printf "#include \"tensor.h\"\nint main(void) {\ntensor_scope page = tensor_scope_begin();\n%s" \
                "tensor_scope_end(page);\nif (tensor_error()) puts(tensor_error());\nreturn tensor_error() != NULL;\n}\n",
                code > file
            close(file)
        }
        inside && !/^#define TENSOR_IMPLEMENTATION/ { code = code $0 "\n" }' "$1"
}

for source in examples/*.c; do check "$source" "$BUILD/${source%.c}"; done

rm -rf "$BUILD/docs" && mkdir -p "$BUILD/docs"
for page in README.md docs/*.md; do extract "$page" "$BUILD/docs/${page##*/}"; done
for source in "$BUILD"/docs/*.c; do
    $COMPILE "$source" $LINK -o "${source%.c}"
    check "$source" "${source%.c}"
done

echo "Pass: $passed, fail: $failed, skip: 0."
