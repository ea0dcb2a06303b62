# make install, uninstall and dist. docs/installing.md describes them.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define TENSOR_VERSION "\(.*\)"/\1/p' src/base/api/version.h)

.PHONY: install uninstall dist

# The paths reach the shell through the environment, so that they may hold any character. pkg-config wants a
# backslash before those that it treats specially.
install uninstall: export INSTALL_PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
install uninstall: export INSTALL_ROOT := $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

install: tensor.h tensor_cuda.cuh
	@case $$INSTALL_PREFIX in /*) ;; *) echo "PREFIX must be an absolute path, not '$$INSTALL_PREFIX'" >&2; exit 1;; esac
	@install -d "$$INSTALL_ROOT/include" "$$INSTALL_ROOT/share/pkgconfig"
	@install -m 644 $^ "$$INSTALL_ROOT/include"
	@{ printf 'prefix=%s\n' "$$INSTALL_PREFIX" | sed 's/[ \\#"'\'']/\\&/g'; \
		sed 's/@VERSION@/$(VERSION)/' src/package/tensor.pc.in; } > "$$INSTALL_ROOT/share/pkgconfig/tensor.pc"
	@chmod 644 "$$INSTALL_ROOT/share/pkgconfig/tensor.pc"
	@printf 'installed tensor.h $(VERSION) in %s\n' "$$INSTALL_ROOT"

uninstall:
	@cd "$$INSTALL_ROOT" && rm -f include/tensor.h include/tensor_cuda.cuh share/pkgconfig/tensor.pc

dist:
	@git diff --quiet HEAD || echo "note: the tarball holds the last commit, without your later changes" >&2
	@mkdir -p build
	git archive --prefix=tensor.h-$(VERSION)/ --output=build/tensor.h-$(VERSION).tar.gz HEAD
