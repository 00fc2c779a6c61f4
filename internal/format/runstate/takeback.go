package runstate

import (
	"context"
	"path"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// TakeBack implements [contract.Format]. A state comes back together with the outputs that it pins.
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head Store) ([]contract.Edit, error) {
	edits, err := kit.RestoresFiles[Store]{}.TakeBack(ctx, req, base, head)
	if err != nil {
		return nil, err
	}
	var outputs []string
	for _, d := range req.Decisions {
		if !base.Settings.isState(d.File) {
			continue
		}
		outputs = append(outputs, req.Touched.Under(path.Dir(d.File))...)
		run, _, err := base.Open(ctx, d.File)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		if run == nil {
			continue
		}
		for _, pin := range run.pins() {
			if pin != nil && req.Touched.Has(pin.Path) {
				outputs = append(outputs, pin.Path)
			}
		}
	}
	restored, err := req.Restore(ctx, outputs...)
	return append(edits, restored...), err
}
