# `make demo` and `make test` install what a Debian machine lacks, as root or through sudo.

BUILD_PACKAGES := g++ clang-22 libclang-22-dev llvm-22-dev libclc-22 libzstd-dev zlib1g-dev
RUN_PACKAGES := ocl-icd-opencl-dev libvulkan1 mesa-vulkan-drivers
WINDOWS_COMPILER := gcc-mingw-w64-x86-64-win32
TEST_PACKAGES := clang-15 clang-format-22 clang-tidy-22 clblast-tests clinfo git llvm-spirv-15 \
	openmpi-bin python3-venv shellcheck spirv-tools vulkan-validationlayers $(WINDOWS_COMPILER)
WINE_PACKAGES := wine wine64 xauth xvfb

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
PYTHON := $(TARGET)/python
PYOPENCL := $(TARGET)/pyopencl
LAVAPIPE := $(TARGET)/lavapipe26
export PATH := $(PYTHON)/bin:$(PATH):$(HOME)/.cargo/bin

.PHONY: build demo dist test lint test-rust test-size test-lavapipe26 test-windows build-tools test-tools
.NOTPARALLEL:

build: build-tools
	cargo build --release --locked

demo: build
	.ci/install $(RUN_PACKAGES)
	$(CC) -O2 -ffp-contract=off examples/mandelbrot.c -lOpenCL -o $(TARGET)/mandelbrot
	SCORIA_DEVICES=$${SCORIA_DEVICES:-vulkan,cpu} $(TARGET)/release/scoria run -- $(TARGET)/mandelbrot

dist: build
	.ci/install python3 xz-utils
	python3 packaging/dist.py $(TARGET)/release $(TARGET)/dist

test: lint test-rust test-lavapipe26 test-size

lint: test-tools
	cargo fmt --all --check
	rustfmt --edition 2024 --check tests/api/*.rs
	cargo clippy --workspace --all-targets --locked -- -D warnings
	.ci/cargo-for-windows clippy --workspace --bins --lib -- -D warnings
	cd installer && cargo fmt --check && cargo clippy --locked --target-dir $(TARGET) -- -D warnings
	cd fuzz && cargo fmt --check && cargo clippy --locked --no-default-features --target-dir $(TARGET) -- -D warnings
	clang-format-22 --dry-run --Werror $$(git ls-files '*.c' '*.cpp' '*.h' ':!shaders' ':!tests/kernels')
	clang-tidy-22 --quiet $$(git ls-files '*.c') -- -Wall -Wextra
	clang-tidy-22 --quiet $$(git ls-files '*.cpp') -- -Wall -Wextra -std=c++17 \
		-isystem $$(llvm-config-22 --includedir)
	shellcheck .ci/run .ci/install .ci/cargo-for-windows tests/windows/run
	ruff check --no-cache --line-length 100 --extend-select B,I,UP
	ruff format --no-cache --line-length 100 --check
	mypy --cache-dir $(TARGET)/mypy examples benches/applications packaging

test-rust: test-tools
	cargo build --workspace --all-targets --locked
	VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
		VK_LAYER_SETTINGS_PATH=$(CURDIR)/tests/vk_layer_settings.txt \
		cargo test --workspace --locked --no-fail-fast

# Debian's lavapipe lacks much that GPUs have, so the kernels run on conda-forge's as well.
test-lavapipe26: test-rust
ifneq ($(shell command -v micromamba),)
	[ -d $(LAVAPIPE) ] || micromamba create -q -y -p $(LAVAPIPE) -c conda-forge 'mesa-lavapipe=26.*'
	VK_ICD_FILENAMES=$$(echo $(LAVAPIPE)/share/vulkan/icd.d/lvp_icd.*.json) \
		sh -c 'cargo test --workspace --locked --test kernels ::vulkan-full && \
		cargo test --workspace --locked --lib span_many_allocations -- --ignored'
else
	@echo "Not testing on lavapipe 26, which needs micromamba."
endif

test-windows: build-tools
	.ci/install $(RUN_PACKAGES) $(WINDOWS_COMPILER) $(WINE_PACKAGES)
	xvfb-run -a tests/windows/run

test-size: build-tools
	cargo build --release --locked -p scoria-icd
	strip -o $(TARGET)/libscoria-stripped.so $(TARGET)/release/libscoria.so
	test $$(stat -c %s $(TARGET)/libscoria-stripped.so) -lt 8000000

build-tools:
	.ci/install $(BUILD_PACKAGES)

test-tools:
	.ci/install $(BUILD_PACKAGES) $(RUN_PACKAGES) $(TEST_PACKAGES)
	[ -x $(PYTHON)/bin/pip ] || python3 -m venv $(PYTHON)
	$(PYTHON)/bin/pip install -q --disable-pip-version-check -r .ci/requirements.txt
# Only PyOpenCL's source archive holds its tests.
	[ -d $(PYOPENCL)/test ] || { \
		$(PYTHON)/bin/pip download -q --disable-pip-version-check --no-deps --no-binary pyopencl \
			-d $(PYOPENCL) $$(grep ^pyopencl .ci/requirements.txt) && \
		tar -xf $(PYOPENCL)/*.tar.gz -C $(PYOPENCL) --strip-components=1 --wildcards '*/test'; }
