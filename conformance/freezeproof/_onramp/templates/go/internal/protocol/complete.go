package protocol

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const maxFreeDepth = 32

// complete fills in defaults at every depth, and drops each null that means the same as an absent field.
// A nil slice or map, which Go writes as null, becomes an empty one where the schema allows no null.
func (d *document) complete(schema object, value any) (any, error) {
	if isFree(schema) || isFree(schema["additionalProperties"]) {
		if err := checkFree(value, maxFreeDepth); err != nil || isFree(schema) {
			return value, err
		}
	}
	if pointer, ok := schema["$ref"].(string); ok {
		return d.complete(d.at(pointer), value)
	}
	if schema["anyOf"] != nil || schema["oneOf"] != nil {
		branch, err := d.branch(schema, value)
		if branch == nil {
			return value, err
		}
		return d.complete(branch, value)
	}
	switch schema["type"] {
	case "array":
		given, _ := value.([]any)
		return d.completeArray(schema, given)
	case "object":
		given, _ := value.(object)
		return d.completeObject(schema, given)
	}
	return value, nil
}

func (d *document) completeArray(schema object, given []any) (_ any, err error) {
	whole := make([]any, len(given))
	itemSchema, _ := schema["items"].(object)
	for i := 0; i < len(given) && err == nil; i++ {
		whole[i], err = d.complete(itemSchema, given[i])
	}
	return whole, err
}

func (d *document) completeObject(schema, given object) (_ any, err error) {
	whole := object{}
	properties, _ := schema["properties"].(object)
	for name, field := range properties {
		if preset := field.(object)["default"]; preset != nil {
			whole[name] = preset
		}
	}
	maps.Copy(whole, given)
	for name, value := range whole {
		field, declared := properties[name].(object)
		if !declared {
			field, _ = schema["additionalProperties"].(object)
		}
		if preset, optional := field["default"]; declared && optional && preset == nil && value == nil {
			delete(whole, name)
		} else if whole[name], err = d.complete(field, value); err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// branch finds the form of a union that a value has. It is nil if there is nothing to complete, or no telling.
func (d *document) branch(union object, value any) (object, error) {
	fields, isObject := value.(object)
	if discriminator, ok := union["discriminator"].(object); ok && isObject {
		name := discriminator["propertyName"].(string)
		tag, _ := fields[name].(string)
		if pointer, ok := discriminator["mapping"].(object)[tag].(string); ok {
			return d.at(pointer), nil
		}
		return nil, fmt.Errorf("an object lacks the field %s, which says what it is", name)
	}
	if _, isArray := value.([]any); !isArray && !isObject {
		return nil, nil
	}
	forms, _ := union["anyOf"].([]any)
	forms = slices.DeleteFunc(slices.Clone(forms), func(form any) bool {
		kind, known := d.resolved(form.(object))["type"]
		return known && kind != map[bool]string{true: "object", false: "array"}[isObject]
	})
	if len(forms) != 1 {
		return nil, nil
	}
	return forms[0].(object), nil
}

func (d *document) resolved(schema object) object {
	if pointer, ok := schema["$ref"].(string); ok {
		return d.at(pointer)
	}
	return schema
}

// isFree says whether a schema allows any JSON, as that of a tool's parameters does.
func isFree(schema any) bool {
	fields, _ := schema.(object)
	pointer, _ := fields["$ref"].(string)
	return strings.HasSuffix(pointer, "JsonValue")
}

// checkFree holds free JSON to the limits that its schema cannot state.
func checkFree(value any, depth int) error {
	var parts []any
	switch value := value.(type) {
	case object:
		parts = slices.Collect(maps.Values(value))
	case []any:
		parts = value
	case float64:
		if size := math.Abs(value); size >= 1<<53 && size < 1e21 { // A larger number is written as no integer.
			return errors.New("an integer must be below 2^53")
		}
		return nil
	default:
		return nil
	}
	if depth == 0 {
		return fmt.Errorf("JSON may nest at most %d levels deep", maxFreeDepth)
	}
	for _, part := range parts {
		if err := checkFree(part, depth-1); err != nil {
			return err
		}
	}
	return nil
}
