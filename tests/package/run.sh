#!/bin/sh
# run.sh VERSION: follows docs/installing.md in an empty folder, from a repository made of the working tree.
checkout=$PWD version=$1 passed=0 failed=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/my prefix"
unset MAKEFLAGS

trains() {
    [ "$("$1")" = "$version $version: y = 3.000 x + 2.000" ]
}

makes_a_tarball() {
    git init -q origin && tar -C "$checkout" --exclude=./.git --exclude=./build -c . | tar -C origin -xo &&
        git -C origin add . && git -C origin -c user.name=test -c user.email= commit -qm Release &&
        make -C origin dist
}

installs_from_the_tarball() {
    tar xzf "origin/build/tensor.h-$version.tar.gz" &&
        make -C "tensor.h-$version" install PREFIX="$prefix" && rm -r "tensor.h-$version" &&
        cmp "$prefix/include/tensor_cuda.cuh" "$checkout/tensor_cuda.cuh"
}

builds_with_pkg_config() {
    export PKG_CONFIG_PATH="$prefix/share/pkgconfig"
    pkg-config --exact-version="$version" tensor &&
        eval "cc -DTENSOR_IMPLEMENTATION app.c $(pkg-config --cflags --libs tensor) -o app" && trains ./app
}

stages_and_uninstalls() {
    make -C origin install DESTDIR="$work/stage" PREFIX=/opt/tensor &&
        grep -x prefix=/opt/tensor stage/opt/tensor/share/pkgconfig/tensor.pc &&
        make -C origin uninstall DESTDIR="$work/stage" PREFIX=/opt/tensor && [ -z "$(find stage -type f)" ]
}

refuses_a_relative_prefix() {
    make -C origin install PREFIX=relative 2>&1 | grep 'must be an absolute path'
}

builds_with_fetch_content() {
    sed -n '/^```cmake$/,/^```$/{/^```/!p;}' "$checkout/docs/installing.md" > CMakeLists.txt &&
        cmake -B out -DTENSOR_URL="file://$work/origin" -DTENSOR_TAG="$(git -C origin rev-parse HEAD)" &&
        cmake --build out && trains out/app
}

cp tests/package/app.c "$work" && cd "$work" || exit 1
for check in makes_a_tarball installs_from_the_tarball builds_with_pkg_config stages_and_uninstalls \
    refuses_a_relative_prefix builds_with_fetch_content; do
    if ($check) > log 2>&1; then
        passed=$((passed + 1))
    else
        echo "FAIL $check" && cat log
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed, 0 skipped"
[ "$failed" -eq 0 ]
