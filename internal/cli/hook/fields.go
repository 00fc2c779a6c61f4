package hook

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A field is one string of a request, with the key that it is under.
type field struct{ key, value string }

func valuesOf(fields []field, key *lazyregexp.Regexp) []string {
	var values []string
	for _, f := range fields {
		if key.MatchString(f.key) {
			values = append(values, f.value)
		}
	}
	return values
}

// fieldsOf returns the strings at any depth of a JSON text, and those of the objects that its strings hold as JSON.
// Of a text that is no JSON, because parts of it are not known, it returns what stands in quotes.
// Any of that may be the body, if the text names one.
func fieldsOf(text string) []field {
	var fields []field
	var key string
	if !jsontext.Value(text).IsValid(forgiving) {
		if strings.Contains(text, "body") {
			key = "body"
		}
		for _, value := range stringLiterals(text) {
			fields = append(fields, field{key, value})
		}
		return fields
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), forgiving)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fields
		}
		if token.Kind() != '"' {
			continue
		}
		container, tokens := decoder.StackIndex(decoder.StackDepth())
		switch value := token.String(); {
		case container == '{' && tokens%2 == 1:
			key = value
		case strings.HasPrefix(value, "{") && jsontext.Value(value).IsValid(forgiving):
			fields = append(fields, fieldsOf(value)...)
		default:
			fields = append(fields, field{key, value})
		}
	}
}

// stringLiteral matches a block string of GraphQL, or a string of GraphQL or JSON.
var stringLiteral = lazyregexp.New(`(?s)"""(.*?)"""|"((?:[^"\\]|\\.)*)"`)

var (
	indentation = lazyregexp.New(`(?m)^[ \t]+`)
	unescape    = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\/`, "/", `\"`, `"`, `\\`, `\`).Replace
)

// stringLiterals returns the texts that stand in quotes.
func stringLiterals(source string) []string {
	var texts []string
	for _, m := range stringLiteral.FindAllStringSubmatch(source, -1) {
		texts = append(texts, indentation.ReplaceAllString(m[1], "")+unescape(m[2]))
	}
	return texts
}
