# Fails if a file under src/<layer>/ includes one from a layer that it may not use.

BEGIN {
    below["base"] = "base"
    below["core"] = "base core"
    below["cpu"] = "base core cpu"
    below["cuda"] = "base core cpu cuda" # cpu for its formulas
    below["autograd"] = "base core autograd"
    below["ops"] = "base core autograd ops"
    below["nn"] = below["optim"] = below["io"] = "base core autograd ops nn optim io"
    below["data"] = below["nn"] " data"
}

/^ *# *include *"/ && split(FILENAME, path, "/") > 2 {
    split($0, quoted, "\"")
    split(quoted[2], included, "/")
    if (!index(" " below[path[2]] " ", " " included[1] " ")) {
        print FILENAME ":" FNR ": " path[2] " may not include " quoted[2]
        failed = 1
    }
}

END { exit failed }
