#!/usr/bin/env bash
# Formatting and static checks for every Rust, Python, shell and workflow file in the checkout.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

rust() {
    cargo fmt --all --check
    # These are in no module tree: the macro copies them into each machine.
    rustfmt --edition 2024 --check vm-macros/src/select/*/*.rs vm-macros/src/select/vectors.rs
    cargo clippy --workspace --all-targets --all-features -- -D warnings
}

python() {
    local tools=$cache/python
    [ -d "$tools" ] || python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
    git ls-files -z '*.py' | xargs -0r "$tools/bin/ruff" format --check
    git ls-files -z '*.py' | xargs -0r "$tools/bin/ruff" check
    git ls-files -z '*.py' | xargs -0r "$tools/bin/mypy"
}

shell() {
    command -v shellcheck >/dev/null || debian_packages shellcheck
    git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
}

workflows() {
    conda_program actionlint 1.7.12
    "$cache/actionlint/bin/actionlint" .github/workflows/*.yml
}

[ $# -gt 0 ] || set -- shell workflows python rust
for language; do
    case $language in
    rust) step "lint Rust" rust ;;
    python) step "lint Python" python ;;
    shell) step "lint shell" shell ;;
    workflows) step "lint workflows" workflows ;;
    *) echo "usage: $0 [rust] [python] [shell] [workflows]" >&2 && exit 2 ;;
    esac
done
