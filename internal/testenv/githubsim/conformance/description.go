package conformance

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/urlpath"
)

// A description is an OpenAPI description, ready for matching requests.
type description struct {
	operations []operation // the most specific first
}

type operation struct {
	template string // in the syntax of package urlpath
	route    *routers.Route
}

// descriptions maps each file's name to the function that loads it once.
var descriptions sync.Map

func load(file string) (*description, error) {
	once, _ := descriptions.LoadOrStore(file, sync.OnceValues(func() (*description, error) { return read(file) }))
	return once.(func() (*description, error))()
}

func read(file string) (*description, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(file)
	if err != nil {
		return nil, err
	}
	// The list of installations has an account be a user and an enterprise at
	// once. The description of a single one has it right: it is either.
	if list, one := doc.Paths.Value("/app/installations"), cmp.Or(doc.Components, &openapi3.Components{}).Schemas["installation"]; list != nil && one != nil {
		list.Get.Responses.Status(http.StatusOK).Value.Content.Get("application/json").Schema.Value.Items = one
	}
	d := new(description)
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			route := &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: op}
			d.operations = append(d.operations, operation{template(path, op), route})
		}
	}
	// More segments first, so that commits/{sha}/pulls precedes commits/{ref...};
	// among equals, a word sorts before the brace of a parameter.
	slices.SortFunc(d.operations, func(a, b operation) int {
		return cmp.Or(strings.Count(b.template, "/")-strings.Count(a.template, "/"), strings.Compare(a.template, b.template))
	})
	return d, nil
}

// template marks the parameter of path that may hold slashes, if any. OpenAPI has
// no way to say that, so GitHub uses an extension.
func template(path string, op *openapi3.Operation) string {
	for _, p := range op.Parameters {
		multi, _ := p.Value.Extensions["x-multi-segment"].(bool)
		if name := "{" + p.Value.Name; multi && strings.Contains(path, name+"}") {
			return strings.Replace(path, name+"}", name+"...}", 1)
		}
	}
	return path
}

// find returns the operation that r asks for, or nil, and its path parameters.
func (d *description) find(r *http.Request) (*routers.Route, map[string]string) {
	for _, op := range d.operations {
		if op.route.Method != r.Method {
			continue
		}
		if params, ok := urlpath.Match(op.template, r.URL); ok {
			// The root directory's path is empty, which the validator takes for missing.
			if path, ok := params["path"]; ok && path == "" {
				params["path"] = "/"
			}
			return op.route, params
		}
	}
	return nil, nil
}
