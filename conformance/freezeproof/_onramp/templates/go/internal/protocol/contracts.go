package protocol

import (
	"encoding/json"
	"io/fs"
	"strings"
	"sync"
)

// contracts reads each file only when it is first needed, since the harness starts a process for every run.
type contracts struct {
	Module  string `json:"module"`
	Version string `json:"version"`

	files  fs.FS
	routes []func() map[string]route
	hashes func() map[string]struct{ Fields []string }
}

// route is what an OpenAPI document says of one operation.
type route struct {
	ID       string         `json:"operationId"`
	Tags     []string       `json:"tags"`
	Role     string         `json:"x-role"`
	Refusals map[string]int `json:"x-refusals"`

	method       string
	input, reply shape
}

func readContracts(files fs.FS) *contracts {
	c := &contracts{files: files}
	c.read("index.json", c)
	for _, name := range []string{"control.openapi.json", "openapi.json", "world.openapi.json", "peers.openapi.json"} {
		c.routes = append(c.routes, sync.OnceValue(func() map[string]route { return c.readRoutes(name) }))
	}
	c.hashes = sync.OnceValue(func() (hashes map[string]struct{ Fields []string }) {
		c.read("hash-vectors.json", &hashes)
		return hashes
	})
	return c
}

func (c *contracts) read(name string, into any) {
	check(json.Unmarshal(must(fs.ReadFile(c.files, "contracts/"+name)), into))
}

func (c *contracts) route(path string) route {
	for _, routes := range c.routes {
		if found, ok := routes()[path]; ok {
			return found
		}
	}
	panic("no contract has the route " + path)
}

func (c *contracts) config() shape {
	var root object
	c.read("schemas/Config.json", &root)
	return newDocument(root).shape("#")
}

func (c *contracts) readRoutes(name string) map[string]route {
	var root object
	c.read(name, &root)
	document, routes := newDocument(root), map[string]route{}
	const body = "/content/application~1json/schema"
	for path, methods := range root["paths"].(object) {
		for method, declared := range methods.(object) {
			at := "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method
			found := route{
				method: strings.ToUpper(method),
				input:  document.shape(at + "/requestBody" + body),
				reply:  document.shape(at + "/responses/200" + body),
			}
			check(convert(declared, &found))
			if parameters, ok := declared.(object)["parameters"].([]any); ok {
				declared.(object)["x-query"] = querySchema(parameters)
				found.input = document.shape(at + "/x-query")
			}
			routes[path] = found
		}
	}
	return routes
}

// querySchema lets a query be checked as a body is.
func querySchema(parameters []any) object {
	properties, required := object{}, []any{}
	for _, each := range parameters {
		parameter := each.(object)
		properties[parameter["name"].(string)] = parameter["schema"]
		if parameter["required"] == true {
			required = append(required, parameter["name"])
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}
