package setup

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// keepFormattersOff protects the files that are checked byte for byte from git's conversion of line ends and from
// formatters. It also assigns the merge driver, since that goes in .gitattributes too.
func (p *Plan) keepFormattersOff(ctx context.Context, needs contract.Setup) error {
	root, err := p.snap.List(ctx, contract.Entry{})
	if err != nil {
		return err
	}
	var attributes []string
	for _, glob := range p.Pinned {
		attributes = append(attributes, strings.ReplaceAll(glob, " ", "[[:space:]]")+" -text")
	}
	for _, pattern := range needs.DriverPatterns {
		attributes = append(attributes, pattern+" merge="+Driver)
	}
	folders := needs.Unformatted
	err = errors.Join(p.extend(ctx, ".gitattributes", attributes...), p.extend(ctx, ".prettierignore", folders...))
	isMarkdownlints := func(e contract.Entry) bool { return strings.HasPrefix(e.Path, ".markdownlint") }
	if needs.Generated != nil || slices.ContainsFunc(root, isMarkdownlints) {
		err = errors.Join(err, p.extend(ctx, ".markdownlintignore", folders...))
	}
	for _, folder := range needs.Generated {
		_, cannotCreate := p.create(ctx, folder+"/.markdownlint-cli2.jsonc", []byte(markdownlintIgnoresFolder))
		err = errors.Join(err, cannotCreate)
	}
	p.adviseOnOtherFormatters(ctx, root, folders)
	return err
}

// markdownlintIgnoresFolder makes markdownlint-cli2, which reads no ignore file, pass over the folder that this is in.
const markdownlintIgnoresFolder = `// stateward generates the Markdown here, and checks it byte for byte.
{ "ignores": ["**"] }
`

// otherFormatters are the formatters that have no ignore file to add lines to,
// each by the name of its configuration without a leading dot or an extension.
var otherFormatters = []string{"biome", "dprint", "deno", "mdformat", "pre-commit-config", "markdownlint-cli2", "treefmt"}

// adviseOnOtherFormatters asks the user to exclude folders in each such configuration that does not mention them yet.
func (p *Plan) adviseOnOtherFormatters(ctx context.Context, root []contract.Entry, folders []string) {
	for _, e := range root {
		name := strings.TrimPrefix(strings.TrimSuffix(e.Path, path.Ext(e.Path)), ".")
		if e.Kind != contract.File || !slices.Contains(otherFormatters, name) {
			continue
		}
		_, data, err := p.read(ctx, e.Path)
		mentioned := err == nil && bytes.Contains(data, []byte(strings.TrimSuffix(folders[0], "/")))
		if !mentioned {
			p.todo("Exclude %s in %s, so that no formatter rewrites them.", contract.Enumerate(folders), e.Path)
		}
	}
}
