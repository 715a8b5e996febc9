# Every target installs what it needs first; see scripts/setup.sh and `zluda-rt setup`.

export PATH := $(PATH):$(or $(CARGO_HOME),$(HOME)/.cargo)/bin

RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
ZLUDA_RT := "$(RELEASE)/zluda-rt"
export PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PTX_CASES := $(wildcard ../shared/ptx-cases)

sources = $(shell find examples ptx scripts sdk shaders tests zluda_rt -type f \( $(1) \) | sort)
C_SOURCES = $(call sources,-name '*.c' -o -name '*.cpp' -o -name '*.cu')
C_HEADERS = $(call sources,-name '*.h' -o -name '*.cuh')

.PHONY: build demo install uninstall package test-setup
.PHONY: test test-install test-hiprt test-simulated-gpu gpu-check gpu-setup bench bench-edits soak fuzz lint shaders setup
.NOTPARALLEL:

build: setup
	cargo build --release --workspace

demo: build
	$(ZLUDA_RT) render -o demo.png

install package: build
	@scripts/setup.sh $@
	$(ZLUDA_RT) setup hiprt
	scripts/package.sh $@ "$(RELEASE)"

uninstall:
	scripts/package.sh $@

test-setup: build
	@scripts/setup.sh test
	$(ZLUDA_RT) setup denoiser

# Tests share the release profile with `build`, so that nothing is compiled twice.
ifneq ($(PTX_CASES),)
test test-hiprt test-simulated-gpu gpu-check: export ZLUDA_RT_TEST_PTX_CASES ?= $(abspath $(PTX_CASES))
endif
test: test-setup
	cargo test --release --workspace
	scripts/for-each-narrower-isa.sh cargo test --release --workspace --test conformance --test kernels \
		--test differential

test-install: package
	cargo build --release --workspace --examples
	scripts/test-install.sh "$(RELEASE)"

# These read the pinned versions from the cache, even if the system has its own.
test-hiprt: test-setup
	$(ZLUDA_RT) setup gpu --all --pinned
	@scripts/setup.sh lint
	scripts/test-hiprt.sh "$(RELEASE)"

test-simulated-gpu: test-setup
	$(ZLUDA_RT) setup gpu --all --pinned
	scripts/test-simulated-gpu.sh "$(RELEASE)" all

gpu-check: test-setup
	$(ZLUDA_RT) setup gpu --all --pinned
	scripts/gpu-check-pack.sh "$(RELEASE)"

gpu-setup: build
	@scripts/setup.sh gpu
	$(ZLUDA_RT) setup gpu --all

bench: build
	$(ZLUDA_RT) setup embree
	$(ZLUDA_RT) bench $(ARGS)

bench-edits: build
	$(ZLUDA_RT) setup embree
	$(ZLUDA_RT) bench-edits $(ARGS)

soak: test-setup
	cargo bench --workspace --bench soak -- $(ARGS)
	$(if $(ARGS),,ZLUDA_RT_TEST_CALLS=1000000 cargo test --release --workspace --test conformance model:: -- --nocapture)

fuzz: setup
	scripts/fuzz.sh ptx $(ARGS)
	scripts/fuzz.sh fat_binary $(ARGS)

# clang-tidy takes each file's flags from the nearest compile_flags.txt above it.
lint: setup
	@scripts/setup.sh lint
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --features fuzz/targets -- -D warnings
	clang-format-22 --dry-run --Werror $(C_SOURCES) $(C_HEADERS)
	printf '%s\n' $(C_SOURCES) | xargs -P "$$(nproc)" -n 1 clang-tidy-22 --quiet
	shellcheck .ci/run scripts/*.sh

shaders: setup
	cargo run --release -p shaders --example regenerate

setup:
	@scripts/setup.sh build
