# make test-package: from the tarball, and from git through CMake, a program outside the checkout builds and trains.

.PHONY: test-package

test-package: tensor.h tensor_cuda.cuh
	@sh tests/package/run.sh $(VERSION)
