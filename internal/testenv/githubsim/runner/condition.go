package runner

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
)

// A Condition is a job's `if`. Its argument gives the text of each property that it reads, such as
// github.event.comment.body.
type Condition func(properties map[string]string) bool

type text func(properties map[string]string) string

// operand matches a string, whose only escape is a doubled quotation mark, or the name of a property.
var operand = regexp.MustCompile(`'(?:[^']|'')*'|github(?:\.\w+)+`)

// ParseCondition reads the part of GitHub's expressions that compares texts: &&, ||, !=, contains, startsWith and
// fromJSON of a string. As on GitHub, comparisons ignore case. Anything else is an error.
func ParseCondition(expression string) (Condition, error) {
	// With its operands rewritten, such an expression is one of Go.
	source := operand.ReplaceAllStringFunc(expression, func(s string) string {
		if s[0] != '\'' {
			return fmt.Sprintf("property[%q]", s)
		}
		return strconv.Quote(strings.ReplaceAll(s[1:len(s)-1], "''", "'"))
	})
	tree, err := parser.ParseExpr(strings.ReplaceAll(source, "\n", " "))
	if err != nil {
		return nil, err
	}
	return conditionOf(tree)
}

func conditionOf(node ast.Expr) (Condition, error) {
	switch node := ast.Unparen(node).(type) {
	case *ast.BinaryExpr:
		switch node.Op {
		case token.NEQ:
			return comparison(node.X, node.Y, func(a, b string) bool { return a != b })
		case token.LAND, token.LOR:
			return junction(node)
		}
	case *ast.CallExpr:
		tests := map[string]func(a, b string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix}
		if test := tests[types.ExprString(node.Fun)]; test != nil && len(node.Args) == 2 {
			return comparison(node.Args[0], node.Args[1], test)
		}
	}
	return nil, fmt.Errorf("%s is no condition that the simulator knows", types.ExprString(node))
}

func junction(node *ast.BinaryExpr) (Condition, error) {
	left, err := conditionOf(node.X)
	if err != nil {
		return nil, err
	}
	right, err := conditionOf(node.Y)
	if node.Op == token.LAND {
		return func(p map[string]string) bool { return left(p) && right(p) }, err
	}
	return func(p map[string]string) bool { return left(p) || right(p) }, err
}

func comparison(x, y ast.Expr, test func(a, b string) bool) (Condition, error) {
	left, err := textOf(x)
	if err != nil {
		return nil, err
	}
	right, err := textOf(y)
	return func(p map[string]string) bool { return test(strings.ToUpper(left(p)), strings.ToUpper(right(p))) }, err
}

func textOf(node ast.Expr) (text, error) {
	switch node := node.(type) {
	case *ast.IndexExpr:
		name, err := strconv.Unquote(types.ExprString(node.Index))
		return func(p map[string]string) string { return p[name] }, err
	case *ast.BasicLit:
		value, err := strconv.Unquote(node.Value)
		return func(map[string]string) string { return value }, err
	case *ast.CallExpr:
		if types.ExprString(node.Fun) == "fromJSON" && len(node.Args) == 1 {
			encoded, err := strconv.Unquote(types.ExprString(node.Args[0]))
			if err != nil {
				return nil, err
			}
			var value string
			err = json.Unmarshal([]byte(encoded), &value)
			return func(map[string]string) string { return value }, err
		}
	}
	return nil, fmt.Errorf("%s is no text that the simulator knows", types.ExprString(node))
}
