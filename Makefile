PYTHON ?= python3
BIN := .venv/bin
PUBLISHED = contracts/freezeproof_contracts/published/$(shell $(BIN)/python -c 'import freezeproof_contracts.versions as v; print(v.LATEST)')
PACKS := $(patsubst %/pack.py,%,$(wildcard scenarios/freezeproof_packs/*/pack.py))
ALTERNATES := $(dir $(wildcard reference_impl/alternates/*/Makefile))
TYPESCRIPT := reference_impl/alternates/domain-typescript/backend.toml
VARIANTS := $(patsubst %,reference_impl/freezeproof_mutants/variants/%.toml,together unpausable-workers)
VARIANTS += $(wildcard scenarios/freezeproof_packs/*/variants/*.toml)
ADAPTERS := $(filter-out $(TYPESCRIPT),$(wildcard reference_impl/alternates/*/*.toml))
newest = $(shell $(BIN)/python -c 'from freezeproof_packs.$(1).pack import PACK; print(PACK.version)')
passed = @mkdir -p $(@D) && $(if $(findstring -dirty,$(RELEASE)),true,touch $@)
needs_go = command -v go >/dev/null || { echo "$(1) is missing: install Go to have it built, or put it on PATH." >&2; exit 1; }
export PYTHON
export PATH := $(CURDIR)/.tools:$(PATH)
# A run starts many interpreters, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: evidence freeze-evidence test lint contracts contracts-diff alternates drivers axe catches release-check bench bench-crash bench-mutation bench-wrapped toxiproxy actionlint

evidence: .venv/installed
	$(BIN)/freezeproof run

freeze-evidence: .venv/installed toxiproxy
	$(BIN)/freezeproof run --grade freeze

# Without Go there is no Toxiproxy or actionlint, so some tests are skipped, and named; under CI=true those fail.
# TIER=quick leaves out those marked slow or long.
test: .venv/installed
	-@! command -v go >/dev/null || $(MAKE) --no-print-directory toxiproxy actionlint
	$(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder $(if $(filter quick,$(TIER)),-m "not long and not slow") $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

contracts: .venv/installed
	$(BIN)/freezeproof contracts export $(PUBLISHED)
	$(foreach pack,$(PACKS),$(BIN)/freezeproof contracts export $(pack)/published/$(call newest,$(notdir $(pack))) --pack $(notdir $(pack)) &&) true
	$(BIN)/python tools/module_pages.py
	$(BIN)/python tools/evidence_schemas.py

# Against the contracts that each release kept.
contracts-diff: .venv/installed
	@set -e; old=$$(mktemp -d); trap 'rm -rf "$$old"' EXIT; \
	for kept in tests/released/*/contracts.zip; do $(BIN)/python -m zipfile -e $$kept "$$old/$$(basename $$(dirname $$kept))"; done; \
	for each in "$$old"/*/*; do $(BIN)/freezeproof contracts diff "$$each"; done

alternates:
	$(foreach each,$(ALTERNATES),$(MAKE) -C $(each) &&) true

# The PostgreSQL drivers that the relay is tested with.
drivers:
	$(MAKE) -C tests/drivers

# What tests the report for accessibility.
axe:
	cd tests/browser && npm ci

# The order in which the tests try each mutant's checks. A stale one only makes them slower.
catches: .venv/installed
	$(BIN)/freezeproof mutants --earlier tests/suite/catches.json --out mutant-evidence
	$(BIN)/python tools/keep_catches.py mutant-evidence/mutants.json > tests/suite/catches.json

# What is too long for CI, in parts. A part that has passed at this commit is not run again, so `make -k` can be resumed.
RELEASE := release-evidence/$(shell git describe --always --dirty 2>/dev/null)
READY := reference packs typescript
OTHERS := $(basename $(VARIANTS) $(ADAPTERS))
packs_options := $(addprefix --pack ,$(notdir $(PACKS)))
# These variants spend half of their time asleep.
together_options := --jobs 4
unpausable-workers_options := --jobs 6
typescript_options := --backend $(TYPESCRIPT)

release-check: $(addprefix $(RELEASE)/,$(addsuffix .passed,$(READY) version-1.0 tests $(OTHERS)))

$(READY:%=$(RELEASE)/%.passed): $(RELEASE)/%.passed: | .venv/installed toxiproxy alternates
	$(BIN)/freezeproof run --grade freeze $($*_options) --out $(basename $@)
	$(BIN)/freezeproof gate $(basename $@)
	$(passed)

$(RELEASE)/version-1.0.passed: | .venv/installed
	$(BIN)/freezeproof run --contract 1.0 --pack core $(packs_options) --out $(basename $@)
	$(passed)

$(RELEASE)/tests.passed: | .venv/installed toxiproxy
	$(BIN)/pytest -n 3 --whole tests/suite -k "alone or survives"
	$(passed)

$(OTHERS:%=$(RELEASE)/%.passed): $(RELEASE)/%.passed: | .venv/installed alternates
	$(BIN)/freezeproof run --backend $*.toml $($(notdir $*)_options) --out $(basename $@)
	$(passed)

bench: .venv/bench-installed toxiproxy
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-crash: .venv/installed toxiproxy
	$(MAKE) -C examples/programs
	$(BIN)/python -m benchmarks.crash $(ARGS)

bench-mutation: .venv/bench-installed
	$(BIN)/python -m benchmarks.mutation .mutation-work $(ARGS)

bench-wrapped: .venv/installed
	$(BIN)/python -m benchmarks.wrapped .mutation-work/wrapped $(ARGS)

toxiproxy:
	@command -v "$${FREEZEPROOF_TOXIPROXY:-toxiproxy-server}" >/dev/null || { $(call needs_go,toxiproxy-server); \
	  GOBIN="$(CURDIR)/.tools" go install github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0 && \
	  mv .tools/server .tools/toxiproxy-server; }

actionlint:
	@command -v actionlint >/dev/null || { $(call needs_go,actionlint); \
	  GOBIN="$(CURDIR)/.tools" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7; }

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

.venv/bench-installed: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	@touch $@
