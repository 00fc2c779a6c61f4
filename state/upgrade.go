package state

import (
	"cmp"
	"errors"

	"github.com/stateward/stateward/schema"
)

// A ReportLookup tells [Upgrade] what older states do not record about the
// report at a path: the tool that made it, and the SHA-256 of its bytes in hex.
type ReportLookup func(path string) (madeBy Tool, sha256 string, err error)

// Upgrade is like [Parse], but also converts a state of version 0.1 or 0.2.
// It changes no item, theme, preference or log entry. Commit ids are cut to
// the 12 digits that version 0.3 wants, and shorter ones become null.
func Upgrade(data []byte, lookup ReportLookup) (*State, error) {
	s, err := Parse(data)
	versionErr, otherVersion := errors.AsType[*VersionError](err)
	if !otherVersion || !versionErr.Upgradable() {
		return s, err
	}
	doc, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	if err := doc.Validate(schema.LegacyState); err != nil {
		return nil, err
	}
	var legacy struct {
		Recipe struct {
			Version  string   `json:"version"`
			Revision Optional `json:"framework_rev"`
		} `json:"recipe"`
	}
	s = &State{doc: doc} // With the document, a broken rule is reported on its line.
	if err := errors.Join(doc.Decode(s), doc.Decode(&legacy), s.checkRules()); err != nil {
		return nil, err
	}

	s.SchemaVersion, s.doc = Version, nil
	s.LastFramework = Tool{Release: legacy.Recipe.Version, Revision: twelveDigits(legacy.Recipe.Revision)}
	s.Framework = Framework{Tool: s.LastFramework, Install: "checkout"}
	if legacy.Recipe.Revision == "" {
		s.Framework.Install = "copy"
	}
	for i := range s.SourceReports {
		r := &s.SourceReports[i]
		madeBy, sha256, err := lookup(r.Path)
		if err != nil {
			return nil, err
		}
		r.GitSHA = twelveDigits(r.GitSHA)
		r.Tool = madeBy
		r.SHA256 = cmp.Or(r.SHA256, sha256)
	}
	if _, err := s.Encode(); err != nil {
		return nil, err
	}
	return s, nil
}

// twelveDigits cuts a commit id to 12 digits, or returns null for a shorter one.
func twelveDigits(commit Optional) Optional {
	if len(commit) < 12 {
		return ""
	}
	return commit[:12]
}
