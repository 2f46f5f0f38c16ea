GENERATED := gen/api/types.go gen/peers/types.go gen/services/types.go

.PHONY: build
.DELETE_ON_ERROR:

build: $(GENERATED)
	go build -o bin/backend .

gen/api/types.go: contracts/openapi.json
gen/peers/types.go: contracts/peers.openapi.json
gen/services/types.go: contracts/world.openapi.json

$(GENERATED): $(wildcard codegen/*) go.mod
	@mkdir -p $(@D)
	go tool oapi-codegen -config codegen/config.yaml -package $(notdir $(@D)) -o $@ $(filter %.json,$^)
