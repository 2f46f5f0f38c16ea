PYTHON ?= python3

.DELETE_ON_ERROR:

.built/ready: .venv/installed node_modules/.package-lock.json .built/pgx_client
	@touch $@

.venv/installed: requirements.txt
	$(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install --quiet --requirement requirements.txt
	@touch $@

node_modules/.package-lock.json: package.json package-lock.json
	npm ci
	@touch $@

.built/pgx_client: pgx_client.go go.mod go.sum
	go build -buildvcs=false -o $@ .
