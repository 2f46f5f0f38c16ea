# `make NAME` installs one program in its own folder, and `make` installs them all.
PYTHON ?= python3
MYPY ?= $(CURDIR)/../../.venv/bin/mypy
UV := .venv/bin/uv --quiet
IN_PYTHON := $(patsubst %/requirements.txt,%,$(wildcard */requirements.txt))
IN_NODE := $(patsubst %/package.json,%,$(wildcard */package.json))

.PHONY: all check constraints $(IN_PYTHON) $(IN_NODE)

all: $(IN_PYTHON) $(IN_NODE)
$(IN_PYTHON): %: %/.venv/installed
$(IN_NODE): %: %/node_modules/.package-lock.json

# A crash test starts a program many times, so its libraries are compiled once, here.
%/.venv/installed: %/requirements.txt %/constraints.txt | .venv/bin/uv
	$(PYTHON) -m venv --clear --without-pip $*/.venv
	$(UV) pip install --python $*/.venv/bin/python --compile-bytecode --constraint $*/constraints.txt --requirement $<
	@touch $@

%/node_modules/.package-lock.json: %/package.json %/package-lock.json
	cd $* && npm ci
	@touch $@

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --no-compile uv==0.13.15

# Type-checks each Python program against its own libraries, of which asyncpg has no types.
check: $(IN_PYTHON)
	$(foreach each,$(IN_PYTHON),(cd $(each) && $(MYPY) --config-file= --strict --disable-error-code import-untyped \
	  --python-executable .venv/bin/python *.py) &&) true

# Pins whatever a requirements.txt needs and its constraints.txt lacks. Delete a line there to move that pin.
constraints: | .venv/bin/uv
	$(foreach each,$(IN_PYTHON),$(UV) pip compile --python .venv/bin/python --no-header --no-annotate \
	  $(each)/requirements.txt --output-file $(each)/constraints.txt &&) true
