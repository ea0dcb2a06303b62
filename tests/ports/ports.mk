# make test-ports: other compilers, standards, flags and systems. Each port is also a target: make port-s390x.
#
# A port is the library as one command compiles it, and the suites that are run on it. Compiling is most of the
# cost, so a port has several jobs, and all the ports of one machine share the suites' objects.
#
#   PORT_SUITES='a b'   these suites, in place of each port's own

PORTS := build/ports
PORT_FLAGS := $(WARNINGS) -Werror -I$(PORTS)
CHECK := sh tests/ports/check.sh

# char_lstm tests an example, and huge needs 3 GB.
EVERY_SUITE := $(filter-out char_lstm huge,$(patsubst tests/test_%.c,%,$(wildcard tests/test_*.c)))
# For code that is emulated or not optimised.
SHORT_SUITES := arithmetic casts checkpoints convolution creation datasets dict dlpack einsum elementwise files \
	functions images index layers lifetime loader losses mask module norms optim order pooling print product \
	random reductions scans tensors threads views

$(PORTS)/tensor.h: $(SOURCES)
	@mkdir -p $(@D)
	@awk -f src/join.awk src/tensor.h > $@

# ---- A locale with a decimal comma, which `make test` has too if its source is installed ----

LOCALES := $(abspath $(PORTS)/locales)
COMMA_LOCALE := $(if $(wildcard /usr/share/i18n/locales/de_DE),$(LOCALES)/de_DE.UTF-8/LC_NUMERIC)

ifneq ($(COMMA_LOCALE),)
$(COMMA_LOCALE):
	@mkdir -p $(LOCALES)
	@localedef -i de_DE -f UTF-8 $(@D)

test: export LOCPATH := $(LOCALES)
test: $(if $(filter print,$(SUITES)),$(COMMA_LOCALE))
endif

# ---- Machines: how the suites are compiled, linked and started, and the programs that this needs ----

native.cc := gcc
native.link := -lm -pthread -Wl,--as-needed -lstdc++ -Wl,-z,noexecstack
native.run := env LOCPATH=$(LOCALES)

i686.cc := i686-linux-gnu-gcc -msse2 -mfpmath=sse
i686.link := -static -lm -pthread
i686.run := $(native.run)

aarch64.cc := aarch64-linux-gnu-gcc
aarch64.link := -static -lm -pthread
aarch64.run := $(native.run) UNDER_QEMU=1 qemu-aarch64
aarch64.needs := qemu-aarch64

s390x.cc := s390x-linux-gnu-gcc
s390x.link := -static -lm -pthread
s390x.run := env UNDER_QEMU=1 qemu-s390x
s390x.needs := qemu-s390x

# The library has Windows' threads. winpthreads is for the threads that the suites start.
windows.cc := x86_64-w64-mingw32-gcc
windows.link := -static -lpthread
windows.suffix := .exe
windows.run := sh tests/ports/wine.sh
windows.needs := wine

wasm.cc := emcc
wasm.link := -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME -sWASM_BIGINT
wasm.suffix := .js
wasm.run := node --no-experimental-fetch
wasm.needs := node

define machine
$(PORTS)/objects/$1/%.o: tests/%.c
	@mkdir -p $$(@D)
	@$($1.cc) -Isrc $(PORT_FLAGS) -MMD -MP -c $$< -o $$@
endef
$(foreach name,native i686 aarch64 s390x windows wasm,$(eval $(call machine,$(name))))
-include $(wildcard $(PORTS)/objects/*/*.d)

# ---- Ports ----

missing = $(strip $(foreach tool,$1,$(if $(wildcard $(addsuffix /$(tool),$(subst :, ,$(PATH)))),,$(tool))))

# $(call offer,NAME,PROGRAMS): port-NAME is run-NAME, or a skip if one of the programs is not installed.
define offer
EVERY_PORT += port-$1
.PHONY: port-$1 run-$1
ifeq ($(call missing,$2),)
port-$1: run-$1
else
port-$1:
	@printf 'SKIP $1: $(call missing,$2) is not installed\n0 passed, 0 failed, 1 skipped\n'
endif
endef

# $(call port,NAME,MACHINE,COMPILER,SUITES)
define port
$(call offer,$1,$(firstword $3) $($2.needs))

$(PORTS)/$1/tensor.o: tests/ports/implementation.c tests/ports/pose.h $(PORTS)/tensor.h
	@mkdir -p $$(@D)
	$3 $(PORT_FLAGS) -c $$< -o $$@

$(PORTS)/$1/test_%$($2.suffix): $(PORTS)/objects/$2/test_%.o $(PORTS)/objects/$2/support.o $(PORTS)/$1/tensor.o
	@$($2.cc) $$^ $($2.link) -o $$@

run-$1: $(patsubst %,$(PORTS)/$1/test_%$($2.suffix),$(or $(PORT_SUITES),$4)) | $(COMMA_LOCALE)
	@echo "$1:"; RUNNER="$($2.run)" sh tests/run.sh $$^
endef

# The first three have -O2, since some warnings come from the optimiser. `make test` has run gcc's on every suite.
$(eval $(call port,gcc-c99,native,gcc -std=c99 -O2,$(SHORT_SUITES)))
$(eval $(call port,clang-c99,native,clang -std=c99 -O2 -DPOSE_AS_SKYLAKE=0,$(EVERY_SUITE)))
$(eval $(call port,cxx17,native,g++ -std=c++17 -O2 -DPOSE_AS_SKYLAKE=1 -x c++,$(EVERY_SUITE)))
$(eval $(call port,gcc-c11-Ofast,native,gcc -std=c11 -Ofast,$(EVERY_SUITE) flush))
$(eval $(call port,clang-c17-fast-math,native,clang -std=c17 -O2 -ffast-math,$(EVERY_SUITE) flush))
$(eval $(call port,gcc-c17-O0,native,gcc -std=c17 -O0,$(SHORT_SUITES)))
$(eval $(call port,clang-c11-O0,native,clang -std=c11 -O0,$(SHORT_SUITES)))
$(eval $(call port,tcc,native,tcc,$(SHORT_SUITES)))
$(eval $(call port,i686,i686,i686-linux-gnu-gcc -O1,$(SHORT_SUITES) file_storage maths))
$(eval $(call port,aarch64,aarch64,$(aarch64.cc) -O1,$(SHORT_SUITES) copy_layouts))
$(eval $(call port,s390x,s390x,$(s390x.cc) -O0,$(SHORT_SUITES)))
$(eval $(call port,windows,windows,$(windows.cc) -O1,$(SHORT_SUITES)))
$(eval $(call port,wasm,wasm,emcc -O0,arithmetic checkpoints files images layers print reductions))

# The test of flushing needs the start-up code that turns that on.
$(PORTS)/%/test_flush: $(PORTS)/objects/native/ports/test_flush.o $(PORTS)/objects/native/support.o $(PORTS)/%/tensor.o
	@gcc -ffast-math $^ $(native.link) -o $@

# ---- Checks that have no library of their own ----

# No instruction beyond SSE2.
$(eval $(call offer,baseline,qemu-x86_64))
run-baseline: $(patsubst %,$(PORTS)/gcc-c99/test_%,arithmetic convolution functions norms optim product random reductions)
	@echo "baseline:"; RUNNER="qemu-x86_64 -cpu qemu64,-pni,-cx16" sh tests/run.sh $^

$(eval $(call offer,names,gcc))
run-names: $(PORTS)/tensor.h $(PORTS)/gcc-c99/tensor.o
	$(CHECK) bash tests/ports/names.sh $^

# TENSOR_STATIC twice in one program. The second copy is also the test of -ffast-math in C++.
$(PORTS)/copies/c.o: tests/ports/fit.c $(PORTS)/tensor.h
	@mkdir -p $(@D)
	clang -std=c99 $(PORT_FLAGS) -DTENSOR_STATIC -DFIT=fit_in_c -c $< -o $@

$(PORTS)/copies/cxx.o: tests/ports/fit.c $(PORTS)/tensor.h
	@mkdir -p $(@D)
	g++ -std=c++17 -O1 -ffast-math -DTENSOR_NO_SIMD $(PORT_FLAGS) -DTENSOR_STATIC -DFIT=fit_in_cxx -x c++ -c $< -o $@

$(PORTS)/copies/test_copies: $(addprefix $(PORTS)/,objects/native/ports/test_copies.o objects/native/support.o \
		copies/c.o copies/cxx.o clang-c11-O0/tensor.o)
	@g++ $^ $(native.link) -o $@

$(eval $(call offer,copies,clang g++))
run-copies: $(PORTS)/copies/test_copies
	@sh tests/run.sh $^

SWITCHES := -DTENSOR_NO_THREADS -DTENSOR_NO_STDIO -DTENSOR_NO_SIMD

# Compiled and linked, but not run.
$(eval $(call offer,cortex-m,arm-none-eabi-gcc))
run-cortex-m: tests/ports/fit.c $(PORTS)/tensor.h
	$(CHECK) arm-none-eabi-gcc -std=c99 -mcpu=cortex-m4 -mthumb -DTENSOR_STATIC $(SWITCHES) $(PORT_FLAGS) $< \
		--specs=nosys.specs -lm -o $(PORTS)/cortex-m.elf

# clang, unlike gcc, finds unused functions without compiling.
PARSE := $(CHECK) clang -fsyntax-only $(PORT_FLAGS)

$(eval $(call offer,switches,clang))
run-switches: tests/ports/implementation.c $(PORTS)/tensor.h
	$(PARSE) -std=c99 -DTENSOR_NO_THREADS $<
	$(PARSE) -std=c99 -DTENSOR_NO_STDIO $<
	$(PARSE) -std=c99 -DTENSOR_NO_SIMD $<
	$(PARSE) -std=c++17 -x c++ -DTENSOR_STATIC $(SWITCHES) $<

# The last two only parse the branches for MSVC and macOS, against other systems' headers.
$(eval $(call offer,headers,clang $(windows.cc)))
run-headers: $(PORTS)/tensor.h
	$(PARSE) -D_GNU_SOURCE tests/ports/system_headers.c
	$(PARSE) --target=x86_64-w64-mingw32 tests/ports/system_headers.c
	$(PARSE) --target=x86_64-w64-mingw32 -DHEADERS_LAST tests/ports/system_headers.c
	$(PARSE) --target=x86_64-w64-mingw32 -fms-extensions -Wno-language-extension-token \
		-Wno-implicit-function-declaration -Wno-unused tests/ports/as_msvc.c
	$(PARSE) -D__APPLE__ -U__linux__ -U__unix__ tests/ports/implementation.c

.PHONY: test-ports
test-ports:
	@$(MAKE) --no-print-directory --keep-going --output-sync=target $(EVERY_PORT)
