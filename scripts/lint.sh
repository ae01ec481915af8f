# shellcheck shell=bash
# ./dev lint and ./dev format.

# files PATTERN...: the project's own files, committed or not.
files() {
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r path; do
        [[ ! -f $path ]] || echo "$path"
    done
}

# Layout and findings differ between releases, so version 14 is used wherever it is installed.
llvm_tool() { command -v "$1-14" || echo "$1"; }

format() {
    need_packages lint
    files '*.c' '*.h' '*.cu' '*.cuh' | xargs "$(llvm_tool clang-format)" -i
}

lint_c() {
    # Largest first, so that no core is left with one long file at the end.
    files '*.c' | xargs ls -S |
        xargs -n 4 -P "$(nproc)" "$(llvm_tool clang-tidy)" -p build/lint --quiet 2>&1 |
        { grep -v -E '^[0-9]+ warnings? generated' || true; }
}

lint_layout() {
    files '*.c' '*.h' '*.cu' '*.cuh' | xargs "$(llvm_tool clang-format)" --dry-run -Werror
}
lint_includes() { python3 scripts/check_includes.py; }
lint_shell() { files dev .ci/run '*.sh' | xargs shellcheck -x; }
lint_python() { files '*.py' | xargs flake8; }
lint_python_types() { files '*.py' ':!tests/' | xargs mypy --strict --cache-dir build/mypy; }
lint_scripts() { npx --no-install eslint .; }
lint_script_types() { npx --no-install tsc -p .; }

lint() {
    need_packages lint
    need_packages build
    need_node_modules
    need_cuda
    cmake --preset lint -DKPROF_CUDA_ROOT="${cuda_root:?}" --log-level=WARNING >/dev/null
    local check failed=()
    for check in layout includes shell python python_types scripts script_types c; do
        say "lint: ${check//_/ }"
        "lint_$check" || failed+=("$check")
    done
    ((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
}
