package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"

	"github.com/stateward/stateward/schema"
)

// A VersionError reports a state of another schema version than [Version].
// It unwraps to a [schema.Faults].
type VersionError struct {
	Found string
	Line  int
}

// Upgradable reports whether [Upgrade] converts the version.
func (e *VersionError) Upgradable() bool { return e.Found == "0.1" || e.Found == "0.2" }

// Error names both versions and the remedy.
func (e *VersionError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a fault of the file.
func (e *VersionError) Unwrap() error {
	remedy := "use a release of stateward that knows it"
	if e.Upgradable() {
		remedy = "run `stateward upgrade` to convert it"
	}
	return schema.Faults{{
		Line:    e.Line,
		Pointer: "/schema_version",
		Message: fmt.Sprintf("the state has schema version %.20q, but this tool works on %q; %s", e.Found, Version, remedy),
	}}
}

// Parse reads a state file and checks the schema and every further rule.
// Its error is a [schema.Faults] or a [*VersionError].
func Parse(data []byte) (*State, error) {
	data = bytes.Clone(data)
	doc, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	if found, ok := doc.Text("/schema_version"); ok && found != Version {
		return nil, &VersionError{Found: found, Line: doc.Line("/schema_version")}
	}
	if err := doc.Validate(schema.State); err != nil {
		return nil, err
	}
	s := &State{source: data, doc: doc}
	if err := doc.Decode(s); err != nil {
		return nil, err
	}
	if err := s.checkRules(); err != nil {
		return nil, err
	}
	return s, nil
}

func parseJSON(data []byte) (*schema.Document, error) {
	if len(data) > MaxSize {
		message := fmt.Sprintf("the state has %d bytes, and the format allows %d MiB; shorten its texts", len(data), MaxSize>>20)
		return nil, schema.Faults{{Message: message}}
	}
	return schema.Parse(data)
}

// Encode returns the state's file, or the error that [Parse] would give for it.
// A parsed state that has not changed gives back the very bytes that were
// read; one that has changed keeps the order of its keys.
func (s *State) Encode() ([]byte, error) {
	if s.unchanged() {
		return bytes.Clone(s.source), nil
	}
	data, err := s.marshal(s.doc)
	if err != nil {
		return nil, err
	}
	if _, err := Parse(data); err != nil {
		return nil, err
	}
	return data, nil
}

// marshal calls [schema.Marshal], which fails on a state only if a text is not UTF-8.
func (s *State) marshal(like *schema.Document) ([]byte, error) {
	data, err := schema.Marshal(s, like)
	if err != nil {
		return nil, schema.Faults{{Message: "a text for the state is not valid UTF-8; give it as UTF-8"}}
	}
	return data, nil
}

// unchanged reports whether the state was parsed from a file, and still equals what that file holds.
func (s *State) unchanged() bool {
	read := &State{source: s.source, doc: s.doc}
	return s.doc != nil && s.doc.Decode(read) == nil && reflect.DeepEqual(read, s)
}

// Digest returns the SHA-256, in hex, of the state in its standard layout.
// Line ends, indentation and the order of keys in the file do not affect it.
// It fails only if the state holds text that is not UTF-8.
func (s *State) Digest() (string, error) {
	data, err := s.marshal(nil)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), nil
}

// Line returns the line of a JSON Pointer, such as /items/3/status, in the
// file that the state was parsed from. It returns 0 if there was none.
func (s *State) Line(pointer string) int { return s.doc.Line(pointer) }
