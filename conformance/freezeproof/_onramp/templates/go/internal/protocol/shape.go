package protocol

import (
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// document is a file that holds JSON Schemas.
type document struct {
	root     object
	lock     sync.Mutex
	compiler *jsonschema.Compiler
}

// shape is one schema of a document. It is compiled when it is first used.
type shape struct {
	document *document
	pointer  string
	compiled func() *jsonschema.Schema
}

const documentURL = "urn:freezeproof:document"

func newDocument(root object) *document {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	check(compiler.AddResource(documentURL, root))
	return &document{root: root, compiler: compiler}
}

func (d *document) shape(pointer string) shape {
	return shape{d, pointer, sync.OnceValue(func() *jsonschema.Schema {
		d.lock.Lock()
		defer d.lock.Unlock()
		return d.compiler.MustCompile(documentURL + pointer)
	})}
}

func (d *document) at(pointer string) object {
	found := d.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		found = found[strings.ReplaceAll(step, "~1", "/")].(object)
	}
	return found
}

// accept checks a JSON value that came from outside, and completes it.
func (s shape) accept(value any) (any, error) {
	if err := s.compiled().Validate(value); err != nil {
		return nil, explain(err.(*jsonschema.ValidationError))
	}
	return s.document.complete(s.document.at(s.pointer), value)
}

// render turns a Go value into the JSON value that is sent.
func (s shape) render(value any) (any, error) {
	var plain any
	if err := convert(value, &plain); err != nil {
		return nil, err
	}
	return s.document.complete(s.document.at(s.pointer), plain)
}

// explain names the first field at fault, and not its value, which may be secret.
func explain(fault *jsonschema.ValidationError) error {
	for len(fault.Causes) > 0 {
		fault = fault.Causes[0]
	}
	why := "it does not fit its schema's " + strings.Join(fault.ErrorKind.KeywordPath(), ".")
	switch broken := fault.ErrorKind.(type) {
	case *kind.Required:
		why = "it lacks " + strings.Join(broken.Missing, ", ")
	case *kind.AdditionalProperties:
		why = "it may not have " + strings.Join(broken.Properties, ", ")
	}
	return fmt.Errorf("/%.200s: %.200s", strings.Join(fault.InstanceLocation, "/"), why)
}
