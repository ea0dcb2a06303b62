# Adds up gcov's listings. A line of src/ counts once if the compiler made code for it, and is reached if any
# copy of it ran: a template has a copy for each type and instruction set.

BEGIN { FS = ":" }

$3 == "Source" && $2 + 0 == 0 { file = $4 }

file ~ /^src\// && $2 + 0 > 0 && $1 !~ /-$/ {
    place = file ":" $2 + 0
    if (!(place in text)) order[++count] = place
    text[place] = substr($0, length($1 $2) + 3)
    if ($1 + 0 > 0) reached[place]
}

END {
    printf "" > missed
    for (at = 1; at <= count; at++) {
        split(order[at], path, "/")
        if (!lines[path[2]]++) layers[++layer_count] = path[2]
        if (order[at] in reached) hits[path[2]]++
        else print order[at] ":" text[order[at]] > missed
    }
    for (at = 1; at <= layer_count; at++) {
        layer = layers[at]
        total += hits[layer]
        printf "%-10s %6d of %6d lines, %5.1f%%\n", layer, hits[layer], lines[layer], 100 * hits[layer] / lines[layer]
    }
    percent = count ? 100 * total / count : 0
    printf "%-10s %6d of %6d lines, %5.1f%%; the rest are in %s\n", "all", total, count, percent, missed
    print (percent >= least) " passed, " (percent < least) " failed, 0 skipped"
    exit percent < least
}
