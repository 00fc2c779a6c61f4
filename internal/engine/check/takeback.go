package check

import (
	"context"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// TakeBack returns the edits that remove some decisions from a change, be they the formats' or the configuration's.
// What cannot be removed stays, so the caller should look at the decisions that are left.
func TakeBack(ctx context.Context, formats contract.Formats, req contract.TakeBack) ([]contract.Edit, error) {
	edits, err := formats.TakeBack(ctx, req)
	if err != nil {
		return nil, err
	}
	ofConfig, err := takeBackSettings(ctx, req)
	return append(edits, ofConfig...), err
}

func takeBackSettings(ctx context.Context, req contract.TakeBack) ([]contract.Edit, error) {
	var settings []contract.Decision
	for _, d := range req.Decisions {
		if d.Subject.Document != config.Path {
			continue
		}
		if d.Handle == configHandle {
			return req.Restore(ctx, config.Path)
		}
		settings = append(settings, d)
	}
	if len(settings) == 0 {
		return nil, nil
	}
	base, err := loadConfig(ctx, req.Base)
	if err != nil {
		return nil, err
	}
	head, err := loadConfig(ctx, req.Head)
	if err != nil {
		return nil, err
	}

	text := head.Text
	for _, d := range settings {
		setting, item, _ := strings.Cut(d.Subject.Name, " ")
		text = config.RestoreSetting(text, base.Text, setting, item)
	}
	if text == base.Text {
		return req.Restore(ctx, config.Path)
	}
	if _, err := config.Parse([]byte(text)); err != nil || text == head.Text {
		return nil, nil // The settings stay, since the file would not be valid without them.
	}
	return []contract.Edit{{Path: config.Path, Data: []byte(text)}}, nil
}
