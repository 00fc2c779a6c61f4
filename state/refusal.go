package state

import (
	"fmt"
	"strings"
)

// A Refusal is the error for a move that is not legal or lacks something that
// it needs. The state is unchanged.
type Refusal struct {
	Message string // the cause, and what would work
	Lacks   Need   // what would make the move possible; empty if nothing would
}

// Error returns the message.
func (r *Refusal) Error() string { return r.Message }

// A Need is something without which a move is refused.
type Need string

// What a move can need.
const (
	NeedOwner        Need = "the owner"
	NeedReason       Need = "a reason"
	NeedNote         Need = "a note"
	NeedVerification Need = "a verification"
	NeedDebt         Need = "debt"
	NeedNoDebt       Need = "clearing its debt"
	NeedBranch       Need = "a branch"
	NeedPR           Need = "a pull request's number"
	NeedMergedSHA    Need = "the commit that merged it"
)

func refuse(format string, args ...any) error { return lacking("", format, args...) }

// lacking returns a [Refusal] of a move that would be possible with what it needs.
func lacking(need Need, format string, args ...any) error {
	return &Refusal{Message: fmt.Sprintf(format, args...), Lacks: need}
}

func refuseWithout(it *Item, to Status, need Need) error {
	return lacking(need, "%s is %s and cannot become %s without %s", it.Finding, it.Status, to, need)
}

// refuseMove names the item, its status and the legal route.
func refuseMove(it *Item, to Status) error {
	return refuse("%s is %s and cannot become %s this way; %s", it.Finding, it.Status, to, describeRoute(it.Status, to))
}

// describeRoute says how an item can get from one status to another, or why it cannot.
func describeRoute(from, to Status) string {
	route := from.Route(to)
	switch {
	case from == Done:
		return "done is final"
	case route == nil:
		return "an item cannot move to the status that it has"
	}
	steps := []string{string(from)}
	for _, next := range route {
		step := string(next)
		if from.Held() || next.Held() {
			step = fmt.Sprintf("%s (the owner's %s)", next, verb(from, next))
		}
		steps = append(steps, step)
		from = next
	}
	return "the legal route is " + strings.Join(steps, " -> ")
}

// verb names a move into or out of a held status.
func verb(from, to Status) string {
	verbs := map[Status]string{Skipped: "skip", Deferred: "defer"}
	if to.Held() {
		return verbs[to]
	}
	return "un" + verbs[from]
}

func join[S ~string](words []S, separator string) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = string(w)
	}
	return strings.Join(texts, separator)
}
