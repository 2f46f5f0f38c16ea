# For oapi-codegen. The Makefile gives the package and the files.
generate:
  models: true
additional-imports:
  - package: backend/internal/protocol
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  type-mapping:
    number:
      default:
        type: float64
  struct-tags:
    tags:
      - name: json # An optional field that is nil is left out, as it must be from a hash.
        template: "{{.FieldName}}{{if .IsOptional}},omitempty{{end}}"
  user-templates:
    param-types.tmpl: codegen/operations.tmpl
