package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"unicode/utf8"
)

const maxBodyBytes = 4 << 20

// Of the escapes in JSON text, this matches six bytes only for half a surrogate pair, which Go would quietly replace.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.`)

// readInput gives the body of a write or the query of a read, as a JSON value that fits the route.
func readInput(route route, r *http.Request) (any, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if len(body) > maxBodyBytes {
		return nil, Refuse("too_large", fmt.Sprintf("a body may have at most %d bytes", maxBodyBytes))
	}
	var input any
	if err == nil && route.method == http.MethodGet {
		input, err = parseQuery(r.URL.RawQuery, route.input)
	} else if err == nil {
		input, err = parseBody(body)
	}
	if err == nil {
		input, err = route.input.accept(input)
	}
	if err != nil {
		return nil, Refuse("invalid_request", err.Error())
	}
	return input, nil
}

func parseBody(body []byte) (value any, err error) {
	if !utf8.Valid(body) || json.Unmarshal(body, &value) != nil {
		return nil, errors.New("the body is not JSON in UTF-8")
	}
	for _, escape := range escapes.FindAll(body, -1) {
		if len(escape) == 6 {
			return nil, errors.New("a string has half a surrogate pair")
		}
	}
	return value, nil
}

func parseQuery(query string, schema shape) (any, error) {
	given, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	fields, declared := object{}, schema.document.at(schema.pointer)["properties"].(object)
	for name, texts := range given {
		if len(texts) > 1 || !utf8.ValidString(texts[0]) {
			return nil, fmt.Errorf("%.200s must be given once, in UTF-8", name)
		}
		var value any = texts[0]
		field, _ := declared[name].(object)
		switch schema.document.resolved(field)["type"] {
		case "integer", "number", "boolean":
			_ = json.Unmarshal([]byte(texts[0]), &value) // Otherwise it stays text, which the schema refuses.
		}
		fields[name] = value
	}
	return fields, nil
}
