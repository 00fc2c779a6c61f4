package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/textfile"
)

// maxNamed is how many newly guarded files the plan names.
const maxNamed = 10

// addSettings appends to the configuration the sections that it lacks, and returns the settings that it then has.
// A section that is there is someone's choice, so the plan only says what could be added to it.
func (p *Plan) addSettings(ctx context.Context, additions []contract.Addition) (config.Config, error) {
	at, text, err := p.read(ctx, config.Path)
	if err != nil {
		return config.Config{}, err
	}
	settings, err := config.Parse(text)
	for _, a := range additions {
		lines := []string{a.Setting + ":"}
		for _, line := range a.Lines {
			lines = append(lines, "  "+line)
		}
		files := slices.Clone(a.Files[:min(len(a.Files), maxNamed)])
		if more := len(a.Files) - len(files); more > 0 {
			files = append(files, fmt.Sprint(more, " more"))
		}
		edit := contract.Append(at, text, lines...)
		extended, cannotAppend := config.Parse(edit.Data)
		if settings.Sections[a.Setting] != nil || cannotAppend != nil {
			p.todo("To guard %s, add these entries to `%s` in %s, and run this again:\n%s",
				contract.Enumerate(files), a.Setting, config.Path, strings.Join(lines, "\n"))
			continue
		}
		p.write(edit)
		p.Guarded = append(p.Guarded, files...)
		settings, text = extended, edit.Data
	}
	return settings, err
}

// addInstructions appends paragraphs to AGENTS.md.
func (p *Plan) addInstructions(ctx context.Context, paragraphs []string) error {
	if len(paragraphs) == 0 {
		return nil
	}
	at, text, err := p.read(ctx, textfile.AgentsPath)
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		p.todo("%s. It needs this text:\n%s", refusal.Cause, strings.Join(paragraphs, "\n"))
		return nil
	}
	p.write(textfile.AppendInstructions(at, text, paragraphs...))
	return err
}
