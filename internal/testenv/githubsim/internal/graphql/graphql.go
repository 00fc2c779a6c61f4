// Package graphql executes GraphQL queries against resolvers that are plain Go values.
//
// A field of the schema is served by the exported method or struct field of the same
// name, in any case: FullDatabaseID serves fullDatabaseId. A method takes nothing, or one
// struct into which the field's arguments are decoded as JSON. It returns a value, and
// may also return an [*Error]. A nil pointer or interface is null, and a slice is a list.
// Scalars and enums are encoded as JSON.
//
// A value that stands for an interface or a union names its type in a Typename
// method or field. There is no introspection apart from __typename.
package graphql

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// A Request is the body of a request to a GraphQL endpoint.
type Request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     map[string]any `json:"variables"` // Only the query says what their types are.
}

// A Response is the body of the answer. It has no data if the request was invalid.
type Response struct {
	Data   json.RawMessage `json:"data,omitempty"`
	Errors []Error         `json:"errors,omitempty"`
}

// An Error is an entry of [Response.Errors].
type Error struct {
	Type    string   `json:"type,omitempty"` // GitHub's addition, such as NOT_FOUND
	Path    ast.Path `json:"path,omitempty"`
	Message string   `json:"message"`
}

// Errorf returns an error of the given type for a resolver to return.
func Errorf(errorType, format string, args ...any) *Error {
	return &Error{Type: errorType, Message: fmt.Sprintf(format, args...)}
}

// Validate checks a request's query and variables against a schema.
func Validate(schema *ast.Schema, request Request) []Error {
	return prepare(schema, request).errors
}

// Execute answers a request. The root serves the fields of the query and mutation types.
func Execute(schema *ast.Schema, request Request, root any) Response {
	e := prepare(schema, request)
	if len(e.errors) > 0 {
		return Response{Errors: e.errors}
	}
	rootType := schema.Query
	if e.operation.Operation == ast.Mutation {
		rootType = schema.Mutation
	}
	data := e.object(reflect.ValueOf(root), rootType, e.operation.SelectionSet, nil)
	return Response{Data: orNull(data), Errors: e.errors}
}

// An execution is the work on one request. Its methods return JSON, or nil if a value
// that may not be null is null. The nearest value around it that may be null then is.
type execution struct {
	schema    *ast.Schema
	operation *ast.OperationDefinition
	variables map[string]any
	errors    []Error
}

func prepare(schema *ast.Schema, request Request) *execution {
	e := &execution{schema: schema}
	document, problems := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	for _, problem := range problems {
		e.errors = append(e.errors, Error{Message: problem.Message})
	}
	if len(problems) > 0 {
		return e
	}
	e.operation = document.Operations.ForName(request.OperationName)
	if e.operation == nil {
		e.errors = []Error{{Message: fmt.Sprintf("No operation named %q", request.OperationName)}}
		return e
	}
	variables, err := validator.VariableValues(schema, e.operation, request.Variables)
	if err != nil {
		e.errors = []Error{{Message: err.Error()}}
	}
	e.variables = variables
	return e
}

func orNull(value json.RawMessage) json.RawMessage {
	if value == nil {
		return json.RawMessage("null")
	}
	return value
}

// nullFor returns the null of a type, which is nil if the type does not allow one.
func nullFor(t *ast.Type) json.RawMessage {
	if t.NonNull {
		return nil
	}
	return orNull(nil)
}

func (e *execution) object(value reflect.Value, t *ast.Definition, selections ast.SelectionSet, path ast.Path) json.RawMessage {
	if t.IsAbstractType() {
		name, _ := resolve(value, "Typename", nil)
		t = e.schema.Types[name.String()]
	}
	var members []string
	for _, field := range e.collect(nil, t, selections) {
		result := e.field(value, t, field, append(slices.Clip(path), ast.PathName(field.Alias)))
		if result == nil {
			return nil
		}
		members = append(members, fmt.Sprintf("%q:%s", field.Alias, result))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

// collect appends the fields that apply to an object of type t. It expands
// fragments, and joins the selections of fields that have the same alias.
func (e *execution) collect(fields []ast.Field, t *ast.Definition, selections ast.SelectionSet) []ast.Field {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if !e.included(s.Directives) {
				continue
			}
			i := slices.IndexFunc(fields, func(f ast.Field) bool { return f.Alias == s.Alias })
			if i < 0 {
				fields = append(fields, *s)
			} else {
				fields[i].SelectionSet = slices.Concat(fields[i].SelectionSet, s.SelectionSet)
			}
		case *ast.InlineFragment:
			if e.included(s.Directives) && e.applies(s.TypeCondition, t) {
				fields = e.collect(fields, t, s.SelectionSet)
			}
		case *ast.FragmentSpread:
			if e.included(s.Directives) && e.applies(s.Definition.TypeCondition, t) {
				fields = e.collect(fields, t, s.Definition.SelectionSet)
			}
		}
	}
	return fields
}

// included evaluates @skip and @include.
func (e *execution) included(directives ast.DirectiveList) bool {
	if skip := directives.ForName("skip"); skip != nil && skip.ArgumentMap(e.variables)["if"] == true {
		return false
	}
	include := directives.ForName("include")
	return include == nil || include.ArgumentMap(e.variables)["if"] == true
}

// applies reports whether a fragment's type condition holds for an object of type t.
func (e *execution) applies(condition string, t *ast.Definition) bool {
	return condition == "" || condition == t.Name || slices.Contains(e.schema.PossibleTypes[condition], t)
}

func (e *execution) field(parent reflect.Value, t *ast.Definition, field ast.Field, path ast.Path) json.RawMessage {
	if field.Name == "__typename" {
		return must(json.Marshal(t.Name))
	}
	fieldType := t.Fields.ForName(field.Name).Type
	value, failure := resolve(parent, field.Name, must(json.Marshal(field.ArgumentMap(e.variables))))
	if failure != nil {
		e.errors = append(e.errors, Error{Type: failure.Type, Path: path, Message: failure.Message})
		return nullFor(fieldType)
	}
	return e.complete(value, fieldType, field.SelectionSet, path)
}

// complete encodes what a resolver returned.
func (e *execution) complete(value reflect.Value, t *ast.Type, selections ast.SelectionSet, path ast.Path) json.RawMessage {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	var result json.RawMessage
	switch {
	case !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil():
		if t.NonNull {
			e.errors = append(e.errors, Error{Path: path, Message: "Cannot return null for a non-nullable field"})
		}
	case t.Elem != nil:
		result = e.list(value, t.Elem, selections, path)
	case e.schema.Types[t.NamedType].IsLeafType():
		result = must(json.Marshal(value.Interface()))
	default:
		result = e.object(value, e.schema.Types[t.NamedType], selections, path)
	}
	if result == nil {
		return nullFor(t)
	}
	return result
}

func (e *execution) list(value reflect.Value, itemType *ast.Type, selections ast.SelectionSet, path ast.Path) json.RawMessage {
	items := make([]string, value.Len())
	for i := range items {
		item := e.complete(value.Index(i), itemType, selections, append(slices.Clip(path), ast.PathIndex(i)))
		if item == nil {
			return nil
		}
		items[i] = string(item)
	}
	return json.RawMessage("[" + strings.Join(items, ",") + "]")
}

// resolve calls the method, or reads the struct field, that serves a field of parent.
func resolve(parent reflect.Value, name string, arguments []byte) (reflect.Value, *Error) {
	for i := range parent.NumMethod() {
		if strings.EqualFold(parent.Type().Method(i).Name, name) {
			return call(parent.Method(i), arguments)
		}
	}
	field := reflect.Indirect(parent).FieldByNameFunc(func(goName string) bool {
		exported := goName[0] >= 'A' && goName[0] <= 'Z'
		return exported && strings.EqualFold(goName, name)
	})
	if !field.IsValid() {
		return field, Errorf("", "The simulator does not serve %s of %s", name, parent.Type())
	}
	return field, nil
}

func call(method reflect.Value, arguments []byte) (reflect.Value, *Error) {
	var in []reflect.Value
	if method.Type().NumIn() == 1 {
		decoded := reflect.New(method.Type().In(0))
		if err := json.Unmarshal(arguments, decoded.Interface()); err != nil {
			return reflect.Value{}, Errorf("", "An argument has an invalid value: %v", err)
		}
		in = append(in, decoded.Elem())
	}
	out := method.Call(in)
	if len(out) == 1 {
		return out[0], nil
	}
	return out[0], out[1].Interface().(*Error)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Errorf("githubsim: %w", err))
	}
	return v
}
