package readiness

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// openWork returns the open findings by severity. A finding has its remedy if a usable report gives one.
func (d *Document) openWork(ctx context.Context, labelled bool) (contract.OpenWork, error) {
	remedies, err := d.remedies(ctx)
	if err != nil {
		return contract.OpenWork{}, err
	}
	work := contract.OpenWork{Document: d.Path, Noun: "findings"}
	for _, severity := range []state.Severity{state.Blocker, state.Degrader, state.Cosmetic} {
		name := strings.ToLower(string(severity))
		group := contract.WorkGroup{Name: strings.ToUpper(name[:1]) + name[1:]}
		for _, it := range d.State.Items {
			if it.Severity != severity || !it.Status.Open() {
				continue
			}
			item := contract.WorkItem{ID: d.qualify(it.Finding, labelled), Statement: it.Statement, Remedy: remedies[it.Finding]}
			if it.Status != state.Queued {
				item.Status = string(it.Status)
			}
			group.Items = append(group.Items, item)
		}
		if len(group.Items) > 0 {
			work.Groups = append(work.Groups, group)
		}
	}
	if ids := d.exampleRange(); ids != "" {
		work.Examples = append(work.Examples, "/skip "+d.qualify(ids, labelled)+" REASON")
	}
	isQueuedCosmetic := func(it state.Item) bool { return it.Severity == state.Cosmetic && it.Status == state.Queued }
	if slices.ContainsFunc(d.State.Items, isQueuedCosmetic) {
		work.Examples = append(work.Examples, "/defer "+d.qualify("cosmetic", labelled)+" after the release")
	}
	return work, nil
}

// exampleRange returns a range that holds the last two queued findings, or the id of the only one, or nothing.
func (d *Document) exampleRange() string {
	var ids []string
	for _, it := range d.State.Items {
		if it.Status == state.Queued {
			ids = append(ids, it.Finding)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	ends := ids[max(0, len(ids)-2):]
	for i, id := range ends {
		ends[i] = "F" + cmp.Or(strings.TrimLeft(strings.TrimPrefix(id, "F-"), "0"), "0")
	}
	return strings.Join(ends, "-")
}
