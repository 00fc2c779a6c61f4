package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

// schemas maps each file's name to the function that loads it once.
var schemas sync.Map

// Schema returns the GraphQL schema in a file. A file is parsed once in a process.
func Schema(file string) (*ast.Schema, error) {
	once, _ := schemas.LoadOrStore(file, sync.OnceValues(func() (*ast.Schema, error) {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		return gqlparser.LoadSchema(&ast.Source{Name: file, Input: string(text)})
	}))
	return once.(func() (*ast.Schema, error))()
}

// checkGraphQL returns the violations in the body of a GraphQL request.
func checkGraphQL(schemaFile string, body []byte) []error {
	schema, err := Schema(schemaFile)
	if err != nil {
		return []error{fmt.Errorf("load GraphQL schema: %w", err)}
	}
	var request graphql.Request
	if err := json.Unmarshal(body, &request); err != nil {
		return []error{fmt.Errorf("request: %w", err)}
	}
	var violations []error
	for _, problem := range graphql.Validate(schema, request) {
		violations = append(violations, errors.New("query: "+problem.Message))
	}
	return violations
}
