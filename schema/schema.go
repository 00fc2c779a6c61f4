// Package schema holds the JSON Schemas of the files that stateward reads,
// and reads and writes JSON the way those files need it.
//
// [Parse] is stricter than encoding/json, because a file that two programs
// read differently can hide a change from its reviewer: a repeated key, bad
// UTF-8 or a byte order mark is a [Fault]. The [Document] that it returns
// remembers the line of every value, so that [Document.Validate] and any
// later rule can point at the place to mend, and the order of every object's
// keys, so that [Marshal] can write a changed file with a small diff.
package schema

import (
	"bytes"
	"embed"
	"fmt"
	"net/url"
	"path"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A Name identifies one of the embedded schemas.
type Name string

// The embedded schemas.
const (
	State       Name = "state.schema.json"        // the readiness state, version 0.3
	LegacyState Name = "state-legacy.schema.json" // the readiness state, versions 0.1 and 0.2
	Report      Name = "report.schema.json"       // the audit report, versions 0.1 and 0.2
	Config      Name = "config.schema.json"       // .github/stateward.yml
)

//go:embed *.schema.json
var files embed.FS

// Source returns the schema's text, or nil if n names no schema.
func (n Name) Source() []byte {
	data, _ := files.ReadFile(string(n))
	return data
}

// baseURL gives the schemas a common address, so that one can refer to
// another by its file name. Nothing is ever fetched.
const baseURL = "embedded:///"

// compiled maps a [Name] to a function that compiles that schema on its first call, and then remembers it.
var compiled sync.Map

// compile returns the compiled schema, doing the work on first use.
func (n Name) compile() (*jsonschema.Schema, error) {
	once, _ := compiled.LoadOrStore(n, sync.OnceValues(func() (*jsonschema.Schema, error) {
		c := jsonschema.NewCompiler()
		c.UseLoader(embeddedLoader{})
		return c.Compile(baseURL + string(n))
	}))
	s, err := once.(func() (*jsonschema.Schema, error))()
	if err != nil {
		return nil, fmt.Errorf("compile schema %s: %w", n, err)
	}
	return s, nil
}

// embeddedLoader gives the compiler the embedded schemas, by file name.
type embeddedLoader struct{}

func (embeddedLoader) Load(location string) (any, error) {
	return jsonschema.UnmarshalJSON(bytes.NewReader(Name(path.Base(location)).Source()))
}

// subschemas finds the part of a schema that a validation error names,
// parsing each schema file once.
type subschemas map[Name]*Document

// at returns the subschema at a location such as
// embedded:///state.schema.json#/$defs/date, or nil.
func (s subschemas) at(location string) *node {
	u, err := url.Parse(location)
	if err != nil {
		return nil
	}
	name := Name(path.Base(u.Path))
	if s[name] == nil {
		if s[name], err = Parse(name.Source()); err != nil {
			return nil
		}
	}
	n, _ := s[name].find(u.Fragment)
	return n
}
