package kit

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// RestoresFiles has the TakeBack of a format in which each decision is about the whole of one file.
type RestoresFiles[Docs any] struct{}

// TakeBack gives the file of each decision the content that the base has.
func (RestoresFiles[Docs]) TakeBack(ctx context.Context, req contract.TakeBack, _, _ Docs) ([]contract.Edit, error) {
	var files []string
	for _, d := range req.Decisions {
		files = append(files, d.File)
	}
	return req.Restore(ctx, files...)
}

func (b *bound[Docs]) TakeBack(ctx context.Context, req contract.TakeBack) ([]contract.Edit, error) {
	req.Decisions = slices.DeleteFunc(slices.Clone(req.Decisions), func(d contract.Decision) bool {
		return d.Format != b.description.Name
	})
	if len(req.Decisions) == 0 {
		return nil, nil
	}
	base, head, err := b.loadBoth(ctx, req.Change)
	if err != nil {
		return nil, err
	}
	if req.Touched, err = req.Paths(ctx); err != nil {
		return nil, err
	}
	return b.format.TakeBack(ctx, req, base, head)
}
