# Reads the report of make run. The model must beat the text's bigram entropy, and half precision must change
# its held-out loss by under 1%.

function check(holds, claim) {
    print (holds ? "ok: " : "FAIL: ") claim
    failed += !holds
}

/^bigram entropy +[0-9.]+$/ && !bigram { bigram = $3 }
/^float32 +[0-9.]+ +[0-9]+$/ && !full { full = $2 }
/^float16 +[0-9.]+ +[0-9]+$/ && !half { half = $2 }

END {
    check(full > 0 && full < bigram, "the held-out loss " full " is below the bigram entropy " bigram)
    check(half > 0.99 * full && half < 1.01 * full, "in float16 it is " half ", within 1%")
    print 2 - failed " passed, " failed " failed, 0 skipped"
    exit failed
}
