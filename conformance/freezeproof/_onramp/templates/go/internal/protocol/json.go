package protocol

import "encoding/json"

type object = map[string]any

// convert copies a value into one of another type, through JSON.
func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Merge copies the fields of each part, in order, into a T, and ignores those that T lacks. It goes by JSON names,
// so it turns a request's types into a reply's. It panics if a field has another type in T.
func Merge[T any](parts ...any) (merged T) {
	fields := map[string]json.RawMessage{}
	for _, part := range parts {
		check(convert(part, &fields))
	}
	check(convert(fields, &merged))
	return merged
}

// check is for errors that only a bug can cause.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
