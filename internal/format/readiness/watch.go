package readiness

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// maxToldPaths is how many changed paths are news one by one. Beyond that, only another finding is.
const maxToldPaths = 400

// Watch implements [contract.Format].
func (Format) Watch(ctx context.Context, states *States, repo contract.Repository) (w contract.WatchReport, _ error) {
	docs, err := states.read(ctx)
	for _, d := range docs {
		if d.State == nil {
			w.Unreadable = append(w.Unreadable, d.Path)
			continue
		}
		w.Views = append(w.Views, contract.View{Path: d.ViewPath, Markdown: render.Body(d.State)})
		sources, err := d.readSources(ctx)
		for i := 0; err == nil && i < len(sources); i++ {
			err = d.watch(ctx, repo, sources[i].report, len(docs) > 1, &w)
		}
		if err != nil {
			return contract.WatchReport{}, err
		}
		work, err := d.openWork(ctx, len(docs) > 1)
		if err != nil {
			return contract.WatchReport{}, err
		}
		w.Work = append(w.Work, work)
	}
	return w, err
}

// watch adds the actionable drift from a report, which is nil if it is not usable.
func (d *Document) watch(ctx context.Context, repo contract.Repository, report *audit.Report, labelled bool, w *contract.WatchReport) (err error) {
	if report == nil {
		w.Unreadable = append(w.Unreadable, d.Path)
		return nil
	}
	drift, err := report.Drift(ctx, repo, d.snap)
	if audited := report.Provenance.Target.GitSHA; drift.Status == contract.SHAMissing {
		w.Unreadable = append(w.Unreadable, d.Path)
		w.News = append(w.News, d.missingCommitNews(audited, contract.IsShallow(ctx, repo)))
	}

	first, paths, inspector := len(w.News), map[string]bool{}, audit.NewInspector(drift, d.snap)
	d.eachItem(report, func(_ string, it state.Item, finding audit.Finding) {
		changed := audit.Under(finding.Cited(), drift.Changed)
		if err != nil || len(changed) == 0 || !awaitsWork(it) {
			return
		}
		id := d.qualify(it.Finding, labelled)
		news := contract.News{
			Document: d.Path, Facts: append([]string{it.Finding + " since " + drift.Audited.Commit()}, changed...), Since: drift.Audited.Commit(),
			Text:     fmt.Sprintf("%s (%s, %s): %s", id, it.Status, it.Severity, it.Statement),
			Commands: []string{"/skip " + id + " REASON", "/note " + id + " TEXT"},
		}
		news.Details, err = inspector.Describe(ctx, finding, changed)
		w.News = append(w.News, news)
		for _, path := range changed {
			paths[path] = true
		}
	})
	for i := first; i < len(w.News) && len(paths) > maxToldPaths; i++ {
		w.News[i].Facts = slices.Clone(w.News[i].Facts[:1])
	}
	return err
}

// missingCommitNews says that a repository lacks the audited commit, and what to do about it.
func (d *Document) missingCommitNews(audited string, shallow bool) contract.News {
	fact, place, remedy := "missing ", "the repository", "Push it, or audit again."
	if shallow {
		fact, place, remedy = "not fetched ", "this shallow clone", "Run `git fetch --unshallow`."
	}
	return contract.News{
		Document: d.Path, Facts: []string{fact + audited},
		Text: fmt.Sprintf("The audited commit %.12s of %s is not in %s, so drift cannot be measured. %s", audited, d.Label, place, remedy),
	}
}

// awaitsWork reports whether drift in what an item cites is actionable.
func awaitsWork(it state.Item) bool { return it.Status == state.Queued || it.Status == state.Blocked }

// qualify returns an id as a command must name it.
func (d *Document) qualify(id string, labelled bool) string {
	if labelled {
		return d.Label + ":" + id
	}
	return id
}

// questions returns what waits for the owner. The function says which items' questions the change raises.
func (d *Document) questions(labelled bool, isNew func(state.Item) bool) []contract.Question {
	var questions []contract.Question
	for _, it := range d.State.Items {
		id := d.qualify(it.Finding, labelled)
		var resume string
		switch it.Status {
		case state.Blocked:
			resume = "/unblock " + id
			if !isBlockedByOwner(&it, d.eventsAbout(state.Subject{Kind: state.AboutFinding, ID: it.Finding})) {
				resume += " ANSWER"
			}
		case state.Failed:
			resume = "/set-status " + id + " in_progress"
		case state.Deferred:
			resume = "/undefer " + id
		default:
			continue
		}
		questions = append(questions, contract.Question{
			Text:     fmt.Sprintf("%s is %s: %s", id, it.Status, it.Reason),
			Commands: []string{resume, "/skip " + id + " REASON"},
			Decline:  "/skip " + id + " REASON",
			Title:    it.Statement, IsNew: isNew(it), IsPutOff: it.Status == state.Deferred,
		})
	}
	for _, t := range d.State.Themes {
		if t.Status == state.PROpen && t.PR != nil {
			text := fmt.Sprintf("%s waits for a review and a merge, as pull request %d.", d.qualify(t.ID, labelled), *t.PR)
			questions = append(questions, contract.Question{Text: text})
		}
	}
	return questions
}
