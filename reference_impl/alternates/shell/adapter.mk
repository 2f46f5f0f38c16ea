# The rules that the Python adapters share. Set PACKAGE, and include this file.
PYTHON ?= python3
MYPY ?= ../../../.venv/bin/mypy
UV := .venv/bin/uv --quiet
unexport PYTHONDONTWRITEBYTECODE

.PHONY: check constraints

# The shell, the starter that `init` copies and the contracts are put on the path,
# so that nothing else of Freezeproof's can be imported.
.venv/installed: requirements.txt constraints.txt ../shell/requirements.txt ../shell/adapter.mk | .venv/bin/uv
	$(UV) pip install --python .venv/bin/python --constraint constraints.txt --requirement requirements.txt
	mkdir -p .venv/linked
	ln -sfn ../../../../../conformance/freezeproof/_onramp/starter .venv/linked/starter
	printf '%s\n' "$$PWD/../shell" "$$PWD/.venv/linked" "$$PWD/../../../contracts" \
	  > "$$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/freezeproof.pth"
	@touch $@

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --no-compile uv==0.13.15

check: .venv/installed
	MYPYPATH=../shell:.venv/linked $(MYPY) --config-file ../shell/mypy.ini --python-executable .venv/bin/python -p adapter_shell -p $(PACKAGE)

# Pins whatever requirements.txt needs and constraints.txt lacks. Delete a line there to move that pin.
constraints: | .venv/bin/uv
	$(UV) pip compile --python .venv/bin/python --no-header --no-annotate requirements.txt --output-file constraints.txt
