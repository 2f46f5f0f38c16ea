BIN := node_modules/.bin

.PHONY: build check

# It checks no types, so that a run starts quickly. `make check` does.
build: generated/api.d.ts
	$(BIN)/esbuild src/main.ts --bundle --platform=node --target=node20 --external:libsql --sourcemap \
	  --sources-content=false --log-level=warning --outdir=dist

check: generated/api.d.ts
	$(BIN)/tsc

generated/api.d.ts: tools/generate.mjs $(wildcard contracts/*.json) node_modules/.package-lock.json
	node tools/generate.mjs

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --include=dev --prefer-offline
	@touch $@
