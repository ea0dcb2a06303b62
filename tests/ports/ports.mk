# make test-ports: other compilers, standards, flags and systems. Each port is also a target: make port-s390x.
#
# A port is the library as one command compiles it, and the suites that are run on it. Compiling is most of the
# cost, so a port has several jobs, and all the ports of one machine share the suites' objects.

PORTS := build/ports
PORT_WARNINGS := $(WARNINGS) -Werror

# char_lstm tests an example, and huge needs 3 GB.
EVERY_SUITE := $(filter-out char_lstm huge,$(patsubst tests/test_%.c,%,$(wildcard tests/test_*.c)))
LONG_SUITES := gemm maths
SHORT_SUITES := $(filter-out $(LONG_SUITES),$(EVERY_SUITE))

# ---- Machines: how the suites are compiled, linked and started ----

MACHINES := native i686 aarch64 s390x windows wasm

native.cc := gcc
native.link := -lm -pthread
native.run = env LOCPATH=$(LOCALES)

i686.cc := i686-linux-gnu-gcc -msse2 -mfpmath=sse
i686.link := -static -lm -pthread

aarch64.cc := aarch64-linux-gnu-gcc
aarch64.link := -static -lm -pthread
aarch64.run := qemu-aarch64

s390x.cc := s390x-linux-gnu-gcc
s390x.link := -static -lm -pthread
s390x.run := qemu-s390x

windows.cc := x86_64-w64-mingw32-gcc
windows.link := -static -lpthread
windows.suffix := .exe
windows.run = env WINEPREFIX=$(abspath $(PORTS)/wine) WINEDEBUG=-all /usr/lib/wine/wine64

wasm.cc := emcc
wasm.link := -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME
wasm.suffix := .js
wasm.run := node

define machine
$(PORTS)/objects/$1/%.o: tests/%.c
	@mkdir -p $$(@D)
	@$$($1.cc) $(PORT_WARNINGS) -Isrc -MMD -MP -c $$< -o $$@
endef
$(foreach name,$(MACHINES),$(eval $(call machine,$(name))))

# ---- Ports ----

$(PORTS)/tensor.h: $(if $(FROZEN),,$(SOURCES))
	@mkdir -p $(@D)
	@awk -f src/join.awk src/tensor.h > $@

# $(call port,NAME,MACHINE,COMPILER,SUITES)
define port
EVERY_PORT += port-$1
$1.programs = $$(patsubst %,$(PORTS)/$1/test_%$($2.suffix),$$(or $$(ONLY_SUITES),$4))

$(PORTS)/$1/tensor.o: tests/ports/implementation.c $(PORTS)/tensor.h
	@mkdir -p $$(@D)
	$3 $(PORT_WARNINGS) -I$(PORTS) -c $$< -o $$@

$(PORTS)/$1/test_%$($2.suffix): $(PORTS)/objects/$2/test_%.o $(PORTS)/objects/$2/support.o $(PORTS)/$1/tensor.o
	@$($2.cc) $$^ $($2.link) -o $$@

port-$1: $$($1.programs)
	@RUNNER="$$($2.run)" sh tests/run.sh $$($1.programs)
endef

$(eval $(call port,gcc-c11-Ofast,native,gcc -std=c11 -Ofast,$(EVERY_SUITE)))
$(eval $(call port,clang-c17-fast-math,native,clang -std=c17 -O1 -ffast-math,$(EVERY_SUITE)))
$(eval $(call port,tcc,native,tcc,$(SHORT_SUITES)))
$(eval $(call port,i686,i686,i686-linux-gnu-gcc -O1,$(EVERY_SUITE)))
$(eval $(call port,s390x,s390x,$(s390x.cc) -O0,$(SHORT_SUITES)))
$(eval $(call port,aarch64,aarch64,$(aarch64.cc) -O1,$(SHORT_SUITES)))
$(eval $(call port,windows,windows,$(windows.cc) -O1,$(SHORT_SUITES)))
$(eval $(call port,wasm,wasm,emcc -O1,$(SHORT_SUITES)))
